/* The facts in which the hosts of two sets of profiles differ. A diff opens with these, since any
 * of them can look like a change in the program. */
#pragma once

#include "model/profile.h"

struct host_difference {
    const char *name; /* "CONFIG_IRQ_TIME_ACCOUNTING", "kernel"; lives as long as the profiles */
    char *before;     /* where repeats disagree, each of their values: "y or n" */
    char *after;
    const char *meaning; /* sentences on what it does to the numbers; may be empty */
};

struct host_differences {
    ARRAY(struct host_difference) differences; /* the most misleading first */
};

struct profile_side {
    struct profile *const *profiles;
    size_t count;
};

/* A fact that one side does not know is no difference. */
struct host_differences host_differences_find(struct profile_side before,
                                              struct profile_side after);
void host_differences_release(struct host_differences *list);

/* "The hosts differ in NAME: BEFORE before, AFTER after. MEANING". Free the result. */
char *host_difference_sentence(const struct host_difference *difference) NEVER_NULL;
