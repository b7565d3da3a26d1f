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

struct diff_colours {
    const struct profile *before;
    const struct profile *after;
    const struct comparison *comparison;
    const char **before_names; /* by frame: the name that the later profile has for it */
    double usual_limit;        /* for independent samples */
};

void diff_colours_start(struct diff_colours *diff_colours, const struct profile *before,
                        const struct profile *after, const struct comparison *comparison);
void diff_colours_release(struct diff_colours *diff_colours);

/* NAN where the sides cannot be compared. */
double diff_colours_limit(const struct diff_colours *diff_colours, const char *name, bool kernel);
/* A sentence on where the noise was taken from. */
const char *diff_colours_basis(const struct diff_colours *diff_colours);

const struct ramp *diff_colours_ramp(bool grew, bool negate);
uint32_t diff_colours_of_box(const struct diff_colours *diff_colours, const struct box *box,
                             bool negate);
/* Whether only the earlier profile has the box. False for kernel code that the later one cannot
 * see. */
bool diff_colours_is_gone(const struct diff_colours *diff_colours, const struct box *box);
