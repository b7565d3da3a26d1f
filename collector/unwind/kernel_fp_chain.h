/* Goes on where the copy of the stack ends, or where the callers are on another stack, with the
 * return addresses that the kernel found by frame pointers at the moment of the sample. */
#pragma once

#include "collector/unwind/rule_cache.h"

/* Retraces the kernel's steps through the copy. Returns the position of the address that it read
 * at the walk's frame pointer, or 0 if it did not come by there. */
size_t position_in_chain(const struct stack_copy *stack, const struct walk *sampled,
                         const struct walk *walk);

/* `sampled` is where the walk began, and `walk` is the chain's last frame. Appends its callers only
 * if they reach the thread's start, through code that is known to keep the frame pointer. */
bool kernel_fp_chain_continue(struct site_cache *cache, const struct address_space *space,
                              const struct stack_copy *stack, const struct walk *sampled,
                              const struct walk *walk, struct call_chain *chain);
