/* Sorts a profile's stacks by the softirq vector that they are in, and by the poll beneath it. */
#pragma once

#include "model/host_facts.h"
#include "model/profile.h"

enum {
    NO_VECTOR = SOFTIRQ_VECTORS,
    NO_POLL = -1
};

/* Each is judged by itself, as `report --symbol` would, because a sample that is taken as a
 * function begins can lack that function's caller. */
struct softirq_place {
    bool in_softirq;
    int vector;
    int poll;
};

struct softirq_nest {
    struct softirq_place *places; /* for each stack */
    const char
        *functions[NO_VECTOR + 1]; /* as the profile names each handler and the entry, or "" */
    struct string_set polls;
    const char *unavailable;
};

struct softirq_nest softirq_nest_make(const struct profile *profile);
void softirq_nest_release(struct softirq_nest *nest);

/* Whether it is named like a poll: net_rx_action calls other things too. */
bool softirq_is_poll(const char *name);
