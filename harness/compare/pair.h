/* Runs each of two commands once, in turn or at the same time, and samples them. */
#pragma once

#include "harness/compare/runner.h"
#include "model/profile.h"

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDES
};

/* "before" or "after". */
const char *side_name(enum side side);

struct pair_order {
    const char *const *commands; /* by side */
    enum side first;
    bool together;      /* on one CPU */
    uint32_t frequency; /* of samples, in Hz; 0 for none */
    /* Called many times a second. Returning false stops the commands, and fails the pair. */
    bool (*carry_on)(void *context);
    void *context;
};

struct pair {
    struct run_cost costs[SIDES];
    struct profile *profiles[SIDES]; /* NULL for a run that gave no samples */
};

/* What kept the commands from being sampled, or from being sampled in full. */
struct sampling_trouble {
    bool refused;
    struct error error; /* the refusal or the first warning; its cause is empty if there is none */
};

/* A command that cannot be sampled is still timed. Release the pair even after a failure. */
bool pair_run(const struct pair_order *order, struct pair *pair, struct sampling_trouble *trouble,
              struct error *err);
/* Whether a run lost so many samples that its functions seem faster than they were. */
bool pair_is_lossy(const struct pair *pair);
/* Frees the profiles, and leaves the costs. */
void pair_release(struct pair *pair);
