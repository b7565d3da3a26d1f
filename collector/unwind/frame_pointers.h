/* Checks the return addresses that the kernel found by frame pointers, and makes frames of them. */
#pragma once

#include "collector/unwind/rule_cache.h"

/* Appends all that are addresses of code. True if they reach the thread's start, and none of them
 * lies in a function that is known to hide its caller from frame pointers. */
bool pointer_chain_follow(struct rule_cache *cache, const struct address_space *space,
                          const uint64_t *returns, size_t count, struct call_chain *chain);
