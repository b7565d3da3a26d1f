/* What a differential graph says of each box: grew, shrank, or stayed within noise.
 *
 * A comparison judges functions, but a box is one path to a function, and can change while the
 * function's total does not. So each function has a limit, and a box of it has changed when
 *
 *     |after - before| > limit * sqrt(mean * (1 - mean))
 *
 * of its shares, from 0 to 1. The limit is the function's own measured noise, raised to allow for
 * the number of paths, and a box that is all of its function gets the comparison's verdict. */
#pragma once

#include "analyzer/diff/comparison.h"
#include "analyzer/flame/palette.h"
#include "analyzer/flame/tree.h"

struct contrast {
    const struct profile *before;
    const struct profile *after;
    const struct comparison *comparison;
    const char **before_names; /* by frame: the name that the later profile has for it */
    double usual_limit;        /* for independent samples */
};

void contrast_start(struct contrast *contrast, const struct profile *before,
                    const struct profile *after, const struct comparison *comparison);
void contrast_release(struct contrast *contrast);

/* NAN where the sides cannot be compared. */
double contrast_limit(const struct contrast *contrast, const char *name, bool kernel);
/* A sentence on where the noise was taken from. */
const char *contrast_basis(const struct contrast *contrast);

const struct ramp *contrast_ramp(bool grew, bool negate);
uint32_t contrast_colour(const struct contrast *contrast, const struct box *box, bool negate);
/* Code that the later profile merely cannot see is not gone. */
bool contrast_is_gone(const struct contrast *contrast, const struct box *box);
