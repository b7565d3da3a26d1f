#include "collector/arch/x86_64/instruction.h"

#include "model/base/memory.h"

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
    DIRECT_CALL_LENGTH = 5,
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
    uint8_t group;   /* ModRM's middle field, where it extends the opcode */
    uint8_t reg;     /* the same field, as a register */
    uint8_t operand; /* a register, or the base of an address without an index */
    bool in_memory;
    bool rip_relative;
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

/* Returns the letter that the tables above have for the opcode. */
static char take_opcode(struct encoding *encoding)
{
    const uint8_t *limit = encoding->next + X86_LONGEST_INSTRUCTION - 1;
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
    encoding->reg = tracked_register(encoding->group, encoding->rex & REX_REGISTER);
    encoding->in_memory = mode != 3;
    encoding->rip_relative = mode == 0 && base == 5;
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

static struct instruction with_effect(enum effect effect, uint8_t target, uint8_t source,
                                      int64_t amount)
{
    return (struct instruction){
        .effect = effect, .target = target, .source = source, .amount = amount};
}

/* Compilers change the stack pointer and the frame pointer only by these instructions. */
static struct instruction arithmetic_effect(const struct encoding *encoding)
{
    unsigned opcode = encoding->opcode;
    bool wide = encoding->rex & REX_WIDE;
    uint8_t direct = encoding->in_memory ? REGISTER_NONE : encoding->operand;
    if (wide && opcode == 0x89) {
        return with_effect(encoding->in_memory ? EFFECT_STORE : EFFECT_SET, encoding->operand,
                           encoding->reg, encoding->displacement);
    }
    if (wide && (opcode == 0x8b || opcode == 0x8d)) {
        return with_effect(opcode == 0x8b && encoding->in_memory ? EFFECT_LOAD : EFFECT_SET,
                           encoding->reg, encoding->operand, encoding->displacement);
    }
    if ((opcode == 0x81 || opcode == 0x83) && encoding->group != 7) {
        bool adds = wide && (encoding->group == 0 || encoding->group == 5);
        return with_effect(EFFECT_SET, direct, adds ? direct : REGISTER_NONE,
                           encoding->group == 5 ? -encoding->immediate : encoding->immediate);
    }
    if ((opcode < 0x38 && (opcode & 5) == 1) || opcode == 0x89 || opcode == 0x8b) {
        return with_effect(EFFECT_SET, opcode & 2 ? encoding->reg : direct, REGISTER_NONE, 0);
    }
    return with_effect(EFFECT_NONE, REGISTER_NONE, REGISTER_NONE, 0);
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
    if (effect == EFFECT_COMPUTED_JUMP && encoding->rip_relative) {
        effect = EFFECT_RETURN;
    }
    uint8_t tracked =
        tracked_register(opcode & 7, (opcode & 0xf0) != 0x50 || encoding->rex & REX_BASE);
    return with_effect(effect, tracked, tracked, encoding->immediate);
}

struct instruction x86_decode(const uint8_t *code)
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
    if (form == 'x' || form == 'p' || instruction.length > X86_LONGEST_INSTRUCTION ||
        (code[0] == 0 && code[1] == 0)) {
        instruction.effect = EFFECT_STOP;
    }
    return instruction;
}

bool x86_follows_call(struct code_window *code, uint64_t address)
{
    const uint8_t *end = code_at(code, address);
    for (int length = 2; length <= 7; length++) {
        uint8_t padded[2 * X86_LONGEST_INSTRUCTION] = {0};
        memcpy(padded, end - length, (size_t)length);
        struct instruction instruction = x86_decode(padded);
        if (instruction.effect == EFFECT_CALL && instruction.length == length) {
            return true;
        }
    }
    return false;
}

uint64_t x86_direct_callee(struct code_window *code, uint64_t return_address)
{
    struct instruction call = x86_decode(code_at(code, return_address - DIRECT_CALL_LENGTH));
    bool direct =
        call.effect == EFFECT_CALL && call.length == DIRECT_CALL_LENGTH && call.amount != 0;
    return direct ? return_address + (uint64_t)call.amount : 0;
}
