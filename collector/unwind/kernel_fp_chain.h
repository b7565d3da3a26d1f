/* Goes on where the copy of the stack ends, or where the callers are on another stack, with the
 * return addresses that the kernel found by frame pointers at the moment of the sample. */
#pragma once

#include "collector/unwind/rule_cache.h"

/* Follows the frame pointers through the copy, as the kernel did. Returns the index in `returns` of
 * the address in the record at the walk's frame pointer, or 0 if the chain misses that record. */
size_t kernel_fp_chain_position(const struct address_space *space, const struct stack_copy *stack,
                                const struct registers *sampled, const struct walk *walk,
                                const struct call_chain *chain);

/* `sampled` are the sample's registers, and `walk` is the chain's last frame. Appends its callers
 * only if they reach the thread's start, through code that is known to keep the frame pointer. */
bool kernel_fp_chain_continue(struct rule_cache *cache, const struct address_space *space,
                              const struct stack_copy *stack, const struct registers *sampled,
                              const struct walk *walk, struct call_chain *chain);
