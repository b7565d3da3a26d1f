#include "collector/arch/x86_64/go_frames.h"

#include "collector/arch/x86_64/frames.h"
#include "collector/arch/x86_64/instruction.h"

/* Every function that has a frame saves the frame pointer at its top. */
static struct rule plain_rule(int32_t size, bool saved)
{
    struct rule rule = x86_rule_of_size(REGISTER_STACK, size + ARCH_WORD);
    rule.frame_pointer = saved;
    rule.frameless = size == 0;
    if (saved) {
        struct value_location top = {.offset = -X86_RECORD_SIZE, .base = BASE_CFA, .loaded = true};
        rule_add_location(&rule, REGISTER_FRAME, top);
    } else {
        rule.kept = 1U << REGISTER_FRAME;
    }
    return rule;
}

static bool begins_or_ends_frame(struct instruction next, int32_t size)
{
    bool releases = next.effect == EFFECT_SET && next.target == REGISTER_STACK &&
                    next.source == REGISTER_STACK && next.amount == size;
    return size == 0 || releases ||
           (next.effect == EFFECT_STORE && next.source == REGISTER_FRAME) ||
           (next.effect == EFFECT_SET && next.target == REGISTER_FRAME);
}

/* For a function that sets the stack pointer, so that the size of its frame tells nothing. */
static struct rule switching_rule(const struct go_function *function, int32_t size, bool at_call,
                                  struct instruction next)
{
    /* Before Go 1.21, these two never have a frame. Since then they have one, except in
     * their first and last instructions. */
    bool hides_caller = strcmp(function->name, "runtime.systemstack") == 0 ||
                        strcmp(function->name, "runtime.asmcgocall") == 0;
    if (size == 0 && hides_caller) {
        return (struct rule){.kind = RULE_NONE, .frameless = true};
    }
    if (at_call || !begins_or_ends_frame(next, size)) {
        return size > 0 ? x86_frame_pointer_rule() : (struct rule){0};
    }
    struct rule rule = plain_rule(size, false);
    rule.inferred = true;
    rule.frameless = false;
    return rule;
}

struct rule x86_go_rule(struct code_window *code, const struct go_function *function,
                        int32_t frame_size, uint64_t address, bool at_call)
{
    if (function->flags & GO_SWITCHES_STACK) {
        return switching_rule(function, frame_size, at_call, x86_decode(code_at(code, address)));
    }
    return plain_rule(frame_size, frame_size > 0);
}
