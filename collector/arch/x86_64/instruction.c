#include "collector/arch/arch.h"

#include "model/base/memory.h"

#include <asm/perf_regs.h>
#include <string.h>
#include <sys/ucontext.h>

/* By DWARF's number. */
static const struct {
    uint8_t sampled;
    uint8_t signalled;
} register_places[REGISTER_COUNT] = {
    {PERF_REG_X86_AX, REG_RAX},  {PERF_REG_X86_DX, REG_RDX},  {PERF_REG_X86_CX, REG_RCX},
    {PERF_REG_X86_BX, REG_RBX},  {PERF_REG_X86_SI, REG_RSI},  {PERF_REG_X86_DI, REG_RDI},
    {PERF_REG_X86_BP, REG_RBP},  {PERF_REG_X86_SP, REG_RSP},  {PERF_REG_X86_R8, REG_R8},
    {PERF_REG_X86_R9, REG_R9},   {PERF_REG_X86_R10, REG_R10}, {PERF_REG_X86_R11, REG_R11},
    {PERF_REG_X86_R12, REG_R12}, {PERF_REG_X86_R13, REG_R13}, {PERF_REG_X86_R14, REG_R14},
    {PERF_REG_X86_R15, REG_R15}, {PERF_REG_X86_IP, REG_RIP},
};

uint64_t arch_sample_mask(const struct arch *arch)
{
    (void)arch;
    uint64_t mask = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        mask |= UINT64_C(1) << register_places[i].sampled;
    }
    return mask;
}

uint64_t arch_frame_pointer_mask(const struct arch *arch)
{
    (void)arch;
    return 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
}

void arch_read_registers(const struct arch *arch, struct registers *registers, uint64_t mask,
                         const uint64_t *sampled)
{
    (void)arch;
    uint64_t by_bit[PERF_REG_X86_64_MAX] = {0};
    const uint8_t *next = (const uint8_t *)sampled;
    for (unsigned bit = 0; bit < PERF_REG_X86_64_MAX; bit++) {
        if (mask >> bit & 1) {
            memcpy(&by_bit[bit], next, ARCH_WORD);
            next += ARCH_WORD;
        }
    }
    registers->known = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        registers->values[i] = by_bit[register_places[i].sampled];
        registers->known |= (uint32_t)(mask >> register_places[i].sampled & 1) << i;
    }
}

size_t arch_signal_offset(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.gregs) +
           (size_t)register_places[number].signalled * ARCH_WORD;
}

/* Patterns are bytes, of which '?' matches any. */
struct pattern {
    const char *bytes;
    size_t length;
};

#define PATTERN(bytes)                                                                             \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

static bool matches(const uint8_t *code, struct pattern pattern)
{
    for (size_t i = 0; i < pattern.length; i++) {
        if (pattern.bytes[i] != '?' && (uint8_t)pattern.bytes[i] != code[i]) {
            return false;
        }
    }
    return true;
}

static const struct {
    enum landmark landmark;
    uint16_t positions; /* a bit for each offset in the pattern at which a frame can stand */
    struct pattern pattern;
} landmarks[] = {
    /* mov $15,%rax; syscall */
    {LANDMARK_SIGNAL_RETURN, 1 | 1 << 7 | 1 << 9, PATTERN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")},
    {LANDMARK_SIGNAL_RETURN, 1 | 1 << 5 | 1 << 7, PATTERN("\xb8\x0f\0\0\0\x0f\x05")},
    /* glibc: syscall; test %rax,%rax; jl; jz; ret */
    {LANDMARK_CLONE_RETURN, 1 << 2 | 1 << 5 | 1 << 7,
     PATTERN("\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3")},
    /* musl: syscall; test %eax,%eax; jnz; xor %ebp,%ebp; pop %rdi; call *%r9 */
    {LANDMARK_CLONE_RETURN, 1 << 2 | 1 << 4,
     PATTERN("\x0f\x05\x85\xc0\x75?\x31\xed\x5f\x41\xff\xd1")},
    {LANDMARK_FIRST_RETURN, 1 | 1 << 2 | 1 << 3 | 1 << 6, PATTERN("\x31\xed\x5f\x41\xff\xd1")},
    /* glibc's makecontext: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
    {LANDMARK_FIRST_RETURN, 1, PATTERN("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")},
    {LANDMARK_FIRST_RETURN, 1, PATTERN("\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")},
};

enum landmark arch_landmark(const uint8_t *code)
{
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        for (unsigned position = 0; position < LANDMARK_REACH; position++) {
            if (landmarks[i].positions >> position & 1 &&
                matches(code - position, landmarks[i].pattern)) {
                return landmarks[i].landmark;
            }
        }
    }
    return LANDMARK_NONE;
}

bool arch_starts_process(const uint8_t *code)
{
    static const struct pattern starts[] = {
        PATTERN("\x31\xed"),         /* xor %ebp,%ebp */
        PATTERN("\x48\x31\xed"),     /* xor %rbp,%rbp */
        PATTERN("\x48\x89\xe7\xe8"), /* mov %rsp,%rdi; call */
    };
    if (matches(code, (struct pattern)PATTERN("\xf3\x0f\x1e\xfa"))) {
        code += 4;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (matches(code, starts[i])) {
            return true;
        }
    }
    return false;
}

bool arch_sets_exit_jump(const uint8_t *code)
{
    /* mov %reg,%fs:0x300 */
    return matches(code, (struct pattern)PATTERN("\x64?\x89?\x25\0\x03\0\0"));
}

/* What follows each opcode, sixteen to a line:
 *   .  nothing     b  1 byte      w  2 bytes     d  4 bytes     q  8 bytes
 *   z  2 or 4, by operand size    v  2, 4 or 8   m  an operand (ModRM)
 *   B  m, then b   Z  m, then z   p  is a prefix x  is no instruction of a program */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "qqqq....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxbxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxddxbxxxx"
                                     "pxppx.mm..xx..mm";
static const char two_byte_forms[] = "mmmmx.xxxxxxxmxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "x.x.xxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "xx.mBmxxxxxmBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

enum {
    REX_BASE = 1,
    REX_INDEX = 2,
    REX_REGISTER = 4,
    REX_WIDE = 8,
    TWO_BYTE = 0x100, /* added to an opcode of the second map; the third and fourth follow */
};

struct encoding {
    const uint8_t *next;
    unsigned opcode;
    uint8_t rex;
    bool short_operand;
    uint8_t group;   /* the operand byte's middle field, where it extends the opcode */
    uint8_t named;   /* the same field, as a register */
    uint8_t operand; /* a register, or the base of an address without an index */
    bool in_memory;
    bool by_position; /* the address is relative to the instruction */
    int64_t displacement;
    int64_t immediate;
};

static uint8_t tracked_register(unsigned field, bool extended)
{
    if (extended || (field & 6) != 4) {
        return REGISTER_NONE;
    }
    return field & 1 ? REGISTER_FRAME : REGISTER_STACK;
}

static int64_t take_signed(struct encoding *encoding, unsigned size)
{
    uint64_t value = 0;
    memcpy(&value, encoding->next, size);
    encoding->next += size;
    return size ? (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

/* Returns the form of what follows. */
static char take_opcode(struct encoding *encoding)
{
    const uint8_t *limit = encoding->next + ARCH_LONGEST_INSTRUCTION - 1;
    for (; one_byte_forms[*encoding->next] == 'p' && encoding->next < limit; encoding->next++) {
        encoding->short_operand |= *encoding->next == 0x66;
        encoding->rex = (*encoding->next & 0xf0) == 0x40 ? *encoding->next : 0;
    }
    const uint8_t *at = encoding->next;
    unsigned map = 0;
    if (at[0] == 0x0f) {
        map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += map == 1 ? 1 : 2;
    } else if (at[0] == 0xc5) { /* VEX */
        map = 1;
        at += 2;
    } else if (at[0] == 0xc4 || at[0] == 0x62) { /* VEX, EVEX */
        map = at[1] & 7 ? at[1] & 7 : 2;
        at += at[0] == 0xc4 ? 3 : 4;
    }
    encoding->opcode = map * TWO_BYTE + *at;
    encoding->next = at + 1;
    if (map > 1) {
        return map == 3 ? 'B' : 'm';
    }
    return (map == 1 ? two_byte_forms : one_byte_forms)[*at];
}

static void take_operand(struct encoding *encoding)
{
    unsigned mode = *encoding->next >> 6;
    unsigned base = *encoding->next & 7;
    encoding->group = *encoding->next++ >> 3 & 7;
    encoding->named = tracked_register(encoding->group, encoding->rex & REX_REGISTER);
    encoding->in_memory = mode != 3;
    encoding->by_position = mode == 0 && base == 5;
    bool indexed = false;
    if (mode != 3 && base == 4) {
        indexed = (*encoding->next >> 3 & 7) != 4 || encoding->rex & REX_INDEX;
        base = *encoding->next++ & 7;
    }
    bool absolute = mode == 0 && base == 5;
    encoding->operand = tracked_register(base, indexed || absolute || encoding->rex & REX_BASE);
    encoding->displacement = take_signed(encoding, mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

static unsigned immediate_size(const struct encoding *encoding, char form)
{
    bool wide = encoding->rex & REX_WIDE;
    unsigned usual = encoding->short_operand && !wide ? 2 : 4;
    if ((encoding->opcode == 0xf6 || encoding->opcode == 0xf7) && encoding->group < 2) {
        return encoding->opcode == 0xf6 ? 1 : usual; /* test */
    }
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return wide ? 8 : usual;
    default:
        return 0;
    }
}

static struct instruction doing(enum effect effect, uint8_t target, uint8_t source, int64_t amount)
{
    return (struct instruction){
        .effect = effect, .target = target, .source = source, .amount = amount};
}

/* Compilers change the two pointers only by these. */
static struct instruction arithmetic_effect(const struct encoding *encoding)
{
    unsigned opcode = encoding->opcode;
    bool wide = encoding->rex & REX_WIDE;
    uint8_t direct = encoding->in_memory ? REGISTER_NONE : encoding->operand;
    if (wide && opcode == 0x89) {
        return doing(encoding->in_memory ? EFFECT_STORE : EFFECT_SET, encoding->operand,
                     encoding->named, encoding->displacement);
    }
    if (wide && (opcode == 0x8b || opcode == 0x8d)) {
        return doing(opcode == 0x8b && encoding->in_memory ? EFFECT_LOAD : EFFECT_SET,
                     encoding->named, encoding->operand, encoding->displacement);
    }
    if ((opcode == 0x81 || opcode == 0x83) && encoding->group != 7) {
        bool adds = wide && (encoding->group == 0 || encoding->group == 5);
        return doing(EFFECT_SET, direct, adds ? direct : REGISTER_NONE,
                     encoding->group == 5 ? -encoding->immediate : encoding->immediate);
    }
    if ((opcode < 0x38 && (opcode & 5) == 1) || opcode == 0x89 || opcode == 0x8b) {
        return doing(EFFECT_SET, opcode & 2 ? encoding->named : direct, REGISTER_NONE, 0);
    }
    return doing(EFFECT_NONE, REGISTER_NONE, REGISTER_NONE, 0);
}

/* EFFECT_NONE for the rest, which may still do arithmetic. */
static const uint8_t opcode_effects[2 * TWO_BYTE] = {
    [0x50 ... 0x57] = EFFECT_PUSH,
    [0x68] = EFFECT_PUSH,
    [0x6a] = EFFECT_PUSH,
    [0x9c] = EFFECT_PUSH,
    [0x58 ... 0x5f] = EFFECT_POP,
    [0x8f] = EFFECT_POP,
    [0x9d] = EFFECT_POP,
    [0xc9] = EFFECT_LEAVE,
    [0xc2 ... 0xc3] = EFFECT_RETURN,
    [0xe8] = EFFECT_CALL,
    [0xe9 ... 0xeb] = EFFECT_JUMP,
    [0x70 ... 0x7f] = EFFECT_BRANCH,
    [0xe0 ... 0xe3] = EFFECT_BRANCH,
    [0x180 ... 0x18f] = EFFECT_BRANCH,
    [0x90] = EFFECT_PADDING,
    [0x11e ... 0x11f] = EFFECT_PADDING,
};
/* Of opcode 0xff, by group. */
static const uint8_t indirect_effects[8] = {
    [2] = EFFECT_CALL, [4] = EFFECT_COMPUTED_JUMP, [6] = EFFECT_PUSH};

static struct instruction effect_of(const struct encoding *encoding)
{
    unsigned opcode = encoding->opcode;
    enum effect effect = opcode < COUNT_OF(opcode_effects) ? opcode_effects[opcode] : EFFECT_NONE;
    if (opcode == 0xff) {
        effect = indirect_effects[encoding->group];
    }
    if (effect == EFFECT_NONE || (opcode == 0x8f && encoding->group != 0)) {
        return arithmetic_effect(encoding);
    }
    if (effect == EFFECT_COMPUTED_JUMP && encoding->by_position) {
        effect = EFFECT_RETURN;
    }
    uint8_t named =
        tracked_register(opcode & 7, (opcode & 0xf0) != 0x50 || encoding->rex & REX_BASE);
    return doing(effect, named, named, encoding->immediate);
}

struct instruction arch_decode(const uint8_t *code)
{
    struct encoding encoding = {.next = code};
    char form = take_opcode(&encoding);
    if (form == 'm' || form == 'B' || form == 'Z') {
        take_operand(&encoding);
    }
    encoding.immediate = take_signed(&encoding, immediate_size(&encoding, form));
    struct instruction instruction = effect_of(&encoding);
    instruction.length = (uint8_t)(encoding.next - code);
    /* Two zeros are an addition that nobody writes, and what unreadable code is filled with. */
    if (form == 'x' || form == 'p' || instruction.length > ARCH_LONGEST_INSTRUCTION ||
        (code[0] == 0 && code[1] == 0)) {
        instruction.effect = EFFECT_STOP;
    }
    return instruction;
}

bool arch_follows_call(const uint8_t *code)
{
    for (int length = 2; length <= 7; length++) {
        uint8_t padded[2 * ARCH_LONGEST_INSTRUCTION] = {0};
        memcpy(padded, code - length, (size_t)length);
        struct instruction instruction = arch_decode(padded);
        if (instruction.effect == EFFECT_CALL && instruction.length == length) {
            return true;
        }
    }
    return false;
}
