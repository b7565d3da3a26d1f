/* Runs two commands in pairs: one to warm up, and then those that count, in shuffled order. */
#pragma once

#include "harness/compare/pair.h"

/* Without a number of pairs, they go on for about SERIES_SECONDS, within these bounds. */
enum {
    SERIES_SECONDS = 20,
    FEWEST_PAIRS = 6,
    MOST_PAIRS = 100,
};

struct series_progress {
    size_t pair;     /* the one that is running, from 1; 0 is the warm-up */
    double fraction; /* of the whole series, roughly */
};

struct series_order {
    const char *commands[SIDES];
    size_t pairs; /* or 0 */
    bool together;
    /* Called many times a second. Returning false ends the series. */
    bool (*carry_on)(void *context, struct series_progress progress);
    void *context;
};

/* All zeros is empty. */
struct pair_series {
    ARRAY(struct pair) pairs;
    struct sampling_trouble trouble;
};

/* After a failure, the series holds the pairs that were finished. */
bool pair_series_run(const struct series_order *order, struct pair_series *series,
                     struct error *err);
void pair_series_release(struct pair_series *series);
