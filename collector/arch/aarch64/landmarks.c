#include "collector/arch/aarch64/landmarks.h"

#include "collector/arch/aarch64/frames.h"
#include "collector/arch/aarch64/instruction.h"
#include "model/base/memory.h"

enum {
    PATTERN_LIMIT = 5,
    LONGEST_ENTRY = 256, /* bytes */
};

/* An instruction, and the bits of it that may be anything. */
struct word_pattern {
    uint32_t bits;
    uint32_t free;
};

/* clang-format off */
#define EXACTLY(word)  {word, 0}
#define SVC            EXACTLY(0xd4000001)
#define RET            EXACTLY(0xd65f03c0)
#define MOV_X8(number) EXACTLY(0xd2800008 | (number) << 5)
#define ANY_MOV_X8     {0xd2800008, 0x001fffe0}
#define ANY_B_COND     {0x54000000, 0x00ffffef}
#define ANY_BLR        {0xd63f0000, 0x000003e0}
#define ANY_B_OR_BL    {0x14000000, 0x83ffffff}
#define ANY_HINT       {0xd503201f, 0x00000fe0}
#define ANY_CBNZ_X0    {0xb5000000, 0x00ffffe0}
#define CMP_X0_0       EXACTLY(0xf100001f)
#define MOV_X0_X19     EXACTLY(0xaa1303e0)

static const struct landmark {
    enum rule_kind kind;
    uint8_t positions; /* a bit for each instruction at which a frame can stand */
    struct word_pattern words[PATTERN_LIMIT];
} LANDMARKS[] = {
    /* rt_sigreturn, in the vDSO or a C library */
    {RULE_SIGNAL, 1 | 2 | 4, {MOV_X8(139), SVC}},
    /* glibc's clone and clone3, whose tables describe only the parent */
    {RULE_CLONE_RETURN, 4 | 8, {MOV_X8(220), SVC, CMP_X0_0, ANY_B_COND, ANY_B_COND}},
    {RULE_CLONE_RETURN, 4 | 8, {MOV_X8(435), SVC, CMP_X0_0, ANY_B_COND, ANY_B_COND}},
    /* musl's clone: cbz x0 over the return. Its child calls the thread's function, and exits. */
    {RULE_CLONE_RETURN, 4, {ANY_MOV_X8, SVC, EXACTLY(0xb4000040), RET}},
    {RULE_OUTERMOST, 1 | 2 | 4 | 8, {EXACTLY(0xa8c103e1), ANY_BLR, MOV_X8(93), SVC}},
    /* The PLT's way into the loader, after stp x16, x30, [sp, #-16]!; then adrp x16 */
    {RULE_COMPACT, 2 | 4 | 8 | 16, {EXACTLY(0xa9bf7bf0), {0x90000010, 0x60ffffe0}}},
    /* The start of glibc's side of that: stp x8, x9, [sp, #-208]! */
    {RULE_COMPACT, 1, {ANY_HINT, EXACTLY(0xa9b327e8)}},
    /* glibc's makecontext returns to this, which resumes uc_link or exits */
    {RULE_OUTERMOST, 1 | 2 | 4 | 8, {ANY_HINT, MOV_X0_X19, ANY_CBNZ_X0, ANY_B_OR_BL}},
    /* Boost's make_fcontext: str x1, [x0, #0x98]; ret; then mov x0, #0; bl _exit */
    {RULE_OUTERMOST, 4, {EXACTLY(0xf9004c01), RET, EXACTLY(0xd2800000), ANY_B_OR_BL}},
};
/* clang-format on */

static bool matches(uint32_t word, struct word_pattern pattern)
{
    return (word & ~pattern.free) == pattern.bits;
}

static bool stands_at(struct code_window *code, uint64_t address, const struct landmark *landmark)
{
    for (size_t position = 0; position < PATTERN_LIMIT; position++) {
        bool same = landmark->positions >> position & 1;
        for (size_t i = 0; same && i < PATTERN_LIMIT && landmark->words[i].bits; i++) {
            same = matches(a64_word_at(code, address + (i - position) * A64_INSTRUCTION_SIZE),
                           landmark->words[i]);
        }
        if (same) {
            return true;
        }
    }
    return false;
}

struct rule a64_landmark_rule(struct code_window *code, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(LANDMARKS); i++) {
        enum rule_kind kind = LANDMARKS[i].kind;
        if (stands_at(code, address, &LANDMARKS[i])) {
            struct rule rule = a64_leaf_rule();
            rule.kind = kind;
            rule.cfa.offset = kind == RULE_COMPACT ? 2 * ARCH_WORD : 0;
            rule.at_start = kind == RULE_OUTERMOST && !a64_follows_call(code, address);
            return rule;
        }
    }
    return (struct rule){0};
}

bool a64_in_process_entry(struct code_window *code, uint64_t entry, uint64_t address)
{
    const uint32_t clears_frame_pointer = 0xd280001d;
    bool guarded = matches(a64_word_at(code, entry), (struct word_pattern)ANY_HINT);
    if (address - entry >= LONGEST_ENTRY ||
        a64_word_at(code, entry + (guarded ? A64_INSTRUCTION_SIZE : 0)) != clears_frame_pointer) {
        return false;
    }
    for (uint64_t at = entry; at + A64_INSTRUCTION_SIZE <= address; at += A64_INSTRUCTION_SIZE) {
        if (a64_instruction_at(code, at).effect > A64_CALL) {
            return false;
        }
    }
    return true;
}

/* A result is already where the first argument goes. */
uint64_t a64_result_receiver(struct code_window *code, uint64_t return_address)
{
    return a64_direct_callee(code, return_address + A64_INSTRUCTION_SIZE);
}
