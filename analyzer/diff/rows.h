/* Which changes a diff shows, and what it says of each in any format. */
#pragma once

#include "analyzer/diff/comparison.h"

struct diff_layout {
    double requests[2];        /* in a mean run of each side; 0 if not known */
    const struct event *event; /* names the time that is compared */
    bool colour;
};

bool diff_knows_time(const struct comparison *comparison);
/* The microseconds that a share stands for: in a mean run, or for each of its `requests`. */
double diff_microseconds(const struct compared_side *side, double percent, double requests);
/* "slower", "faster", "not significant", or "n/a" if it was not tested. */
const char *time_verdict(const struct time_shift *time);
/* "grew", "appeared", "not significant"... */
const char *diff_verdict(const struct change *change);

struct diff_rows {
    ARRAY(const struct change *) changes;
    size_t significant_left_out;
};

/* The changes that were asked for, if any were, and else the `top` of each outcome. Free
 * `changes.items` when done. */
struct diff_rows diff_choose_rows(const struct comparison *comparison, size_t top);
/* Of all those rows, the ones that grew significantly, and by more than so many points. */
struct diff_rows diff_rows_grown_above(const struct comparison *comparison, double points);
