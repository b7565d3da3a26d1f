/* Goes on where the copy of the stack ends, or where the callers are on another stack, with the
 * return addresses that the kernel found by frame pointers at the moment of the sample. */
#pragma once

#include "collector/unwind/cache.h"

/* `sampled` is where the walk began, and `walk` is the chain's last frame. Appends its callers only
 * if they reach the thread's start, through code that is known to keep the frame pointer. */
bool continue_beyond_copy(struct site_cache *cache, const struct address_space *space,
                          const struct stack_copy *stack, const struct walk *sampled,
                          const struct walk *walk, struct call_chain *chain);
