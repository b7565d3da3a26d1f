/* Joins a precise sample's instruction to its callers.
 *
 * The processor notes the instruction at the event, and interrupts some instructions later. The
 * kernel puts that instruction into the user registers, but takes the stack copy and the call chain
 * at the interrupt, and on most processors the other registers too. So the stack is unwound from
 * where the interrupt came, and the instruction then takes the place of its function's frame. */
#pragma once

#include "collector/stacks/sample_stack.h"
#include "collector/symbolize/function_starts.h"

/* All zeros is fresh. */
struct precise_leaves {
    ARRAY(struct function_starts) by_module;
};

/* Does nothing for other samples, or in code without unwind tables. If the function had returned by
 * the interrupt, its callers are not known, and the stack is cut to that one frame. */
void precise_leaf_restore(struct precise_leaves *leaves, const struct address_space *space,
                          const struct sample *sample, struct sample_stack *stack);
void precise_leaves_release(struct precise_leaves *leaves);
