/* Most samples repeat an earlier one in all but their innermost frame. This cache maps the text of
 * the outer frames to their stack, so that the text is parsed only once. */
#pragma once

#include "model/base/memory.h"
#include "model/base/span.h"

/* The lines from a sample's second address to its blank line. */
struct caller_text {
    struct span bytes;
    size_t lines;
};

struct caller_digest {
    uint64_t halves[2];
};

/* Of a fixed size: a new entry may replace an older one. */
struct caller_cache;

/* False unless `unread` starts with lines that each have a tab, and then a blank one. */
bool caller_text_find(struct caller_text *text, struct span unread);
/* `context` is all else on which the stack depends. */
struct caller_digest caller_text_digest(const struct caller_text *text, uint64_t context);

/* Release it with free(). */
struct caller_cache *caller_cache_new(void) NEVER_NULL;
/* The stack, or STACK_EMPTY if it is not cached. */
uint32_t caller_cache_find(const struct caller_cache *cache, struct caller_digest digest);
void caller_cache_add(struct caller_cache *cache, struct caller_digest digest, uint32_t stack);
