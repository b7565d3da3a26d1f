/* Sorts a profile's stacks by the softirq vector that they are in, and by the poll beneath it. */
#pragma once

#include "model/host_facts.h"
#include "model/profile.h"

enum {
    NO_VECTOR = SOFTIRQ_VECTORS,
    NO_POLL = -1
};

/* Where in softirq processing a stack is. The fields are found independently, as `report --symbol`
 * would find them, because a sample taken in a function's prologue can lack the caller's frame. */
struct softirq_context {
    bool in_softirq;
    int vector; /* or NO_VECTOR */
    int poll;   /* an index into `polls`, or NO_POLL */
};

struct softirq_stacks {
    struct softirq_context *contexts; /* for each stack */
    /* The name in this profile of each vector's handler and, last, of the softirq entry; or "". */
    const char *functions[NO_VECTOR + 1];
    struct string_set polls;
    const char *unavailable; /* why the profile cannot show softirqs, or NULL */
};

struct softirq_stacks softirq_stacks_classify(const struct profile *profile);
void softirq_stacks_release(struct softirq_stacks *stacks);

/* Whether a callee of net_rx_action is named like a driver's poll function. */
bool softirq_is_poll(const char *name);
