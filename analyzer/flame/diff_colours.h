/* What a differential graph says of each box: grew, shrank, or stayed within noise.
 *
 * A comparison judges functions, but a box is one path to a function, and can change while the
 * function's total does not. So each function has a limit, and a box of it has changed when
 *
 *     |after - before| > limit * sqrt(mean * (1 - mean))     of its shares, from 0 to 1, or
 *     |after - before| > limit * sqrt(mean)                  of its times, with the larger whole
 * as 1.
 *
 * The limit is the function's own measured noise, raised to allow for the number of paths, and a
 * box that is all of its function gets the comparison's verdict. */
#pragma once

#include "analyzer/diff/comparison.h"
#include "analyzer/flame/palette.h"
#include "analyzer/flame/tree.h"

enum diff_measure {
    BY_SHARE,
    BY_TIME,
    MEASURE_COUNT
};

struct diff_colours {
    const struct profile *before;
    const struct profile *after;
    const struct comparison *comparison;
    const char **before_names; /* by frame: the name that the later profile has for it */
    const char *command;       /* the later name, if each side has one command; else NULL */
    enum diff_measure measure; /* that sets the colours: time, where both sides know it */
    double seconds[2];         /* what all of a side stands for, in a mean run or for a request */
    double usual_limits[MEASURE_COUNT]; /* for independent samples */
    struct change whole;                /* of the root */
};

void diff_colours_start(struct diff_colours *diff_colours, const struct profile *before,
                        const struct profile *after, const struct comparison *comparison);
void diff_colours_release(struct diff_colours *diff_colours);

/* The change of the function that is drawn under the name, or NULL. */
const struct change *diff_colours_find(const struct diff_colours *diff_colours, const char *name,
                                       bool kernel);
/* NAN where the sides cannot be compared. */
double diff_colours_limit(const struct diff_colours *diff_colours, const struct change *change,
                          enum diff_measure measure);
/* The comparison's own verdicts. Each takes NULL. */
bool diff_colours_vanished(const struct change *change);
bool diff_colours_appeared(const struct change *change);

const struct ramp *diff_colours_ramp(bool grew, bool negate);
uint32_t diff_colours_of_box(const struct diff_colours *diff_colours, const struct box *box,
                             bool negate);
/* Whether the box's function vanished, and not just this path to it. */
bool diff_colours_is_gone(const struct diff_colours *diff_colours, const struct box *box);
