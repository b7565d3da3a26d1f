#include "collector/arch/aarch64/go_frames.h"

#include "collector/arch/aarch64/frames.h"
#include "collector/arch/aarch64/instruction.h"

enum {
    INJECTED_SIZE = 16, /* what the runtime pushes, to keep the link register, for a faked call */
    LARGEST_FRAME = 1 << 30,
};

/* A frame has its return address at the stack pointer, and the caller's x29 just below that. */
static struct rule plain_rule(int32_t size)
{
    if (size > 0) {
        return a64_record_rule(REGISTER_STACK, -ARCH_WORD, size);
    }
    struct rule rule = a64_leaf_rule();
    rule.kept = 1U << REGISTER_FRAME;
    rule.frameless = true;
    return rule;
}

/* A signal handler makes these two seem to be called from whichever instruction it interrupted. */
static bool is_injected(const struct go_function *function)
{
    return strcmp(function->name, "runtime.asyncPreempt") == 0 ||
           strcmp(function->name, "runtime.sigpanic") == 0;
}

static struct rule injected_rule(int32_t size)
{
    struct rule rule = plain_rule(size);
    rule.cfa.offset += INJECTED_SIZE;
    rule.interrupts = true;
    rule_add_location(
        &rule, A64_LINK,
        (struct value_location){.offset = -INJECTED_SIZE, .base = BASE_CFA, .loaded = true});
    return rule;
}

static bool begins_or_ends_frame(struct a64_instruction next)
{
    bool saves_frame = next.effect == A64_STORE && next.targets[0] == REGISTER_FRAME;
    bool sets_frame = next.effect == A64_ADD && next.targets[0] == REGISTER_FRAME;
    return next.base == REGISTER_STACK &&
           (saves_frame || sets_frame || a64_changes(next, REGISTER_STACK));
}

struct rule a64_go_rule(struct code_window *code, const struct go_function *function,
                        int32_t frame_size, uint64_t address, bool at_call)
{
    if (frame_size > LARGEST_FRAME) {
        return (struct rule){0};
    }
    if (is_injected(function)) {
        return injected_rule(frame_size);
    }
    if (!(function->flags & GO_SWITCHES_STACK)) {
        return plain_rule(frame_size);
    }
    /* The function sets the stack pointer, so only x29 leads to its frame. */
    bool by_stack =
        frame_size == 0 || (!at_call && begins_or_ends_frame(a64_instruction_at(code, address)));
    struct rule rule = by_stack ? plain_rule(frame_size)
                                : a64_record_rule(REGISTER_FRAME, 0, frame_size + ARCH_WORD);
    rule.inferred = by_stack;
    rule.frameless = false;
    return rule;
}
