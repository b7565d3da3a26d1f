/* /proc does not tell a sleeping thread's frame pointer. Unless an inner frame has saved it,
 * unwinding stops at the first function that keeps one. This finds it from that function's code. */
#pragma once

#include "collector/stacks/sample_stack.h"
#include "collector/symbolize/function_starts.h"

/* Of the last module that was searched. All zeros is fresh. */
struct frame_pointer_search {
    const struct module *module;
    struct function_starts starts;
};

/* `stopped` was unwound from `stack`. Returns 0 if nothing shows where its last frame's record is.
 */
uint64_t lost_frame_pointer_find(struct frame_pointer_search *search,
                                 const struct address_space *space, const struct stack_copy *stack,
                                 const struct sample_stack *stopped);
void frame_pointer_search_release(struct frame_pointer_search *search);
