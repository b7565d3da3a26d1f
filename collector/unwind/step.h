/* One step of a walk: applies a rule to a frame's registers, and yields its caller's. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/unwind/walk.h"

/* A step either finds a caller or says why the walk ends. */
struct unwind_step {
    bool found;
    enum unwind_end end;
};

#define STEP_FOUND ((struct unwind_step){.found = true})
#define STEP_ENDS(why) ((struct unwind_step){.end = (why)})

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->address;
    if (offset >= stack->size || stack->size - offset < sizeof *word) {
        return false;
    }
    memcpy(word, stack->bytes + offset, sizeof *word);
    return true;
}

/* These fill `caller` when they find one. */
struct unwind_step step_by_rule(const struct rule *rule, const struct stack_copy *stack,
                                const struct walk *walk, struct walk *caller);
struct unwind_step step_over_signal(const struct arch *arch, const struct stack_copy *stack,
                                    const struct walk *walk, struct walk *caller);
