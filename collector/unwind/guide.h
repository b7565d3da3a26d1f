/* How a language's runtime takes a walk through the frames that only it understands. */
#pragma once

#include "collector/unwind/rule_cache.h"
#include "collector/unwind/step.h"

/* One frame of the machine. */
struct guided_step {
    const struct address_space *space;
    struct rule_cache *rules;
    const struct stack_copy *stack;
    const struct walk *walk;  /* stands in the frame */
    struct code_address code; /* the frame as native code; a guide may change or mark it */
    /* Append what the frame stands for, innermost first: any number of named frames, and `code`
     * if that is to be shown too. */
    struct call_chain *chain;
    /* Starts with `at_call` set and no register known. Must end up further up the stack. */
    struct walk *caller;
    enum unwind_end end;
};

/* The rule that the unwinder would use, or NULL outside every mapping. Good until the next call. */
static inline const struct rule *guided_step_rule(const struct guided_step *step)
{
    const struct walk *walk = step->walk;
    const struct site *site = rule_cache_find_mapped(
        step->rules, step->space, walk->registers.values[REGISTER_INSTRUCTION], walk->at_call);
    return site ? &site->rule : NULL;
}

static inline void guided_step_add(struct guided_step *step, uint32_t named)
{
    ARRAY_PUSH(step->chain->frames,
               (struct code_address){.stack_pointer = step->code.stack_pointer, .named = named});
}

static inline enum guide_answer guided_step_end(struct guided_step *step, enum unwind_end end)
{
    step->end = end;
    return GUIDE_ENDS;
}

static inline enum guide_answer guided_step_to(struct guided_step *step, uint64_t instruction,
                                               uint64_t stack_pointer, uint64_t frame_pointer)
{
    struct registers *registers = &step->caller->registers;
    registers->values[REGISTER_INSTRUCTION] = instruction;
    registers->values[REGISTER_STACK] = stack_pointer;
    registers->values[REGISTER_FRAME] = frame_pointer;
    registers->known |= REGISTER_BIT(REGISTER_INSTRUCTION) | REGISTER_BIT(REGISTER_STACK) |
                        REGISTER_BIT(REGISTER_FRAME);
    return GUIDE_STEPS;
}
