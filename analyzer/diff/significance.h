/* Decides which changes are significant. */
#pragma once

#include "analyzer/diff/dispersion.h"
#include "analyzer/diff/side_shares.h"

#define FALSE_DISCOVERY_RATE 0.05

/* What a change must pass. It is worked out from all the functions together. */
struct thresholds {
    double level; /* the largest p-value that is significant */
    struct by_step prior;
};

/* A shift for each of `count` functions, from the sides before and after; the caller frees them.
 * Those that are not `comparable` are never significant. */
struct shift *judge_shifts(const struct measured_side sides[2], const bool *comparable,
                           size_t count, struct thresholds *thresholds);
/* The shift of sides that have one function, tested against thresholds from judge_shifts. */
struct shift judge_shift(const struct measured_side sides[2], bool comparable,
                         const struct thresholds *thresholds);
