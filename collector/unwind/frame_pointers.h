/* Takes the return addresses that the kernel found by frame pointers, and judges them. */
#pragma once

#include "collector/unwind/rule_cache.h"

/* Appends all that are addresses of code. True if they reach the thread's start, and none of them
 * lies in a function whose caller they are known to have passed by. */
bool pointer_chain_follow(struct site_cache *cache, const struct address_space *space,
                          const uint64_t *returns, size_t count, struct call_chain *chain);
