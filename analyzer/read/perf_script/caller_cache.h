/* Most samples repeat an earlier one in all but their innermost frame. This remembers which stack
 * the text of those outer frames came to, so that it is passed over in one step. */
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
struct known_callers;

/* False unless `unread` starts with lines that each have a tab, and then a blank one. */
bool caller_text_find(struct caller_text *text, struct span unread);
/* `context` is all else on which the stack depends. */
struct caller_digest caller_text_digest(const struct caller_text *text, uint64_t context);

/* Release it with free(). */
struct known_callers *known_callers_new(void) NEVER_NULL;
/* 0 if it is not known. */
uint32_t known_callers_find(const struct known_callers *known, struct caller_digest digest);
void known_callers_add(struct known_callers *known, struct caller_digest digest, uint32_t stack);
