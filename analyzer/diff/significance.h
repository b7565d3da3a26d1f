/* Decides which changes are significant. */
#pragma once

#include "analyzer/diff/dispersion.h"
#include "analyzer/diff/side_shares.h"

/* What all the functions together ask of each. */
struct standard {
    double level; /* the largest p-value that is significant */
    struct by_step prior;
};

/* A shift for each of `count` functions, from the sides before and after; the caller frees them.
 * Those that are not `comparable` are never significant. */
struct shift *judge_shifts(const struct measured_side sides[2], const bool *comparable,
                           size_t count, struct standard *standard);
/* The shift of sides that have one function, by a standard that others have set. */
struct shift judge_shift(const struct measured_side sides[2], bool comparable,
                         const struct standard *standard);
