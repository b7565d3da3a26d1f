/* Adds up a profile's rows under numbered keys, in time that does not grow with a stack's depth. */
#pragma once

#include "model/profile.h"

#define NO_KEY UINT32_MAX

struct count {
    uint64_t samples;
    uint64_t weight;
    double squares;    /* of each sample's weight; those of one row are taken to be alike */
    uint64_t runnable; /* of wall time: these parts of `weight` were not spent running */
    uint64_t blocked;
};

void count_add(struct count *count, struct count more);
struct count count_of_row(const struct profile *profile, size_t row);
/* From 0 to 1; 0 of an empty whole. */
double count_proportion(struct count part, struct count whole);
/* How many unweighted samples would give the proportion as precisely. Never more than were
 * taken. */
double count_effective_samples(struct count part, struct count whole);

enum aggregate_rule {
    AGGREGATE_ENDING,  /* a sample counts for the key of its own stack */
    AGGREGATE_HOLDING, /* and for the keys of the stacks that its own extends, once each */
};

struct aggregate {
    const struct profile *profile;
    enum aggregate_rule rule;
    uint32_t *keys; /* for each stack, a key below key_count, or NO_KEY */
    size_t key_count;
};

/* Takes over `keys`. */
struct aggregate aggregate_make(const struct profile *profile, uint32_t *keys, size_t key_count,
                                enum aggregate_rule rule);
void aggregate_release(struct aggregate *aggregate);

/* Which rows count. All zeros is all of them. */
struct aggregate_scope {
    const bool *left_out;  /* for each stack, or NULL */
    const uint32_t *moved; /* for each stack, the one in whose place it counts; or NULL */
    uint32_t first_slice;
    uint32_t slices; /* 0 for all */
};

/* A count for each key, and after them that of the whole scope. The caller frees them. */
struct count *aggregate_count(const struct aggregate *aggregate, struct aggregate_scope scope);
