/* Sorts a profile's stacks by the softirq vector that they are in, and by the poll beneath it. */
#pragma once

#include "model/host_facts.h"

/* A stack's place is a vector, one of these, or PLACE_FIRST_POLL and the number of a poll. */
enum {
    PLACE_ENTRY = SOFTIRQ_VECTORS, /* in a softirq, but in no handler that we know */
    PLACE_OUTSIDE,
    PLACE_FIRST_POLL,
};

struct softirq_nest {
    uint32_t *places;                       /* for each stack */
    const char *functions[PLACE_ENTRY + 1]; /* as the profile names each handler, or "" */
    struct string_set polls;
    const char *unavailable;
};

struct softirq_nest softirq_nest_make(const struct profile *profile);
void softirq_nest_release(struct softirq_nest *nest);
