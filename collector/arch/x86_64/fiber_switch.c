#include "collector/arch/x86_64/fiber_switch.h"

#include "collector/arch/x86_64/frames.h"
#include "collector/arch/x86_64/registers.h"
#include "model/base/memory.h"

/* lea -0x38(%rsp),%rsp */
#define MAKE_ROOM "\x48\x8d\x64\x24\xc8"
/* Stores the control words and the SAVED registers; mov %rsp,%rax; mov %rdi,%rsp */
#define SAVE_AND_SWITCH                                                                            \
    "\x0f\xae\x1c\x24\xd9\x7c\x24\x04\x4c\x89\x64\x24\x08\x4c\x89\x6c\x24\x10\x4c\x89\x74\x24\x18" \
    "\x4c\x89\x7c\x24\x20\x48\x89\x5c\x24\x28\x48\x89\x6c\x24\x30\x48\x89\xe0\x48\x89\xfc"
/* mov 0x38(%rsp),%r8; loads what was stored; lea 0x40(%rsp),%rsp */
#define RESTORE                                                                                    \
    "\x4c\x8b\x44\x24\x38\x0f\xae\x14\x24\xd9\x6c\x24\x04\x4c\x8b\x64\x24\x08\x4c\x8b\x6c\x24\x10" \
    "\x4c\x8b\x74\x24\x18\x4c\x8b\x7c\x24\x20\x48\x8b\x5c\x24\x28\x48\x8b\x6c\x24\x30\x48\x8d\x64" \
    "\x24\x40"
/* mov %rsi,%rdx; mov %rax,%rdi; jmp *%r8 */
#define RESUME "\x48\x89\xf2\x48\x89\xc7\x41\xff\xe0"

static const char FUNCTION[] = MAKE_ROOM SAVE_AND_SWITCH RESTORE RESUME;

enum {
    RESTORE_OFFSET = sizeof(MAKE_ROOM SAVE_AND_SWITCH) - 1,
    RESUME_OFFSET = sizeof(MAKE_ROOM SAVE_AND_SWITCH RESTORE) - 1,
    LENGTH = sizeof FUNCTION - 1,
    CONTEXT_SIZE = 0x40,
};

/* From the return address downwards. */
static const uint8_t SAVED[] = {REGISTER_FRAME, X86_RBX, X86_R15, X86_R14, X86_R13, X86_R12};

static bool starts_at(struct code_window *code, uint64_t start)
{
    for (size_t i = 0; i < LENGTH; i++) {
        if (*code_at(code, start + i) != (uint8_t)FUNCTION[i]) {
            return false;
        }
    }
    return true;
}

static struct rule rule_at(uint64_t offset)
{
    struct rule rule = x86_rule_of_size(REGISTER_STACK, offset == 0 ? ARCH_WORD : CONTEXT_SIZE);
    if (offset < RESTORE_OFFSET) {
        rule.kept = X86_PRESERVED;
    } else if (offset < RESUME_OFFSET) {
        for (size_t i = 0; i < COUNT_OF(SAVED); i++) {
            struct value_location slot = {
                .offset = -ARCH_WORD * (int32_t)(i + 2), .base = BASE_CFA, .loaded = true};
            rule_add_location(&rule, SAVED[i], slot);
        }
    } else {
        rule =
            (struct rule){.kind = RULE_COMPACT, .cfa.base = REGISTER_STACK, .kept = X86_PRESERVED};
        rule_add_location(&rule, REGISTER_INSTRUCTION, (struct value_location){.base = X86_R8});
    }
    return rule;
}

struct rule x86_fiber_switch_rule(struct code_window *code, uint64_t address)
{
    for (uint64_t offset = 0; offset < LENGTH && offset <= address; offset++) {
        if (starts_at(code, address - offset)) {
            return rule_at(offset);
        }
    }
    return (struct rule){0};
}
