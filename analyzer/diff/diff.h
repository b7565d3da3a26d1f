/* A diff as the user asked for it: labelled inputs on two sides, and their comparison. */
#pragma once

#include "analyzer/diff/comparison.h"
#include "analyzer/output/input_set.h"

/* Fill in all but `comparison`, and call diff_compare. */
struct diff {
    struct input_set inputs; /* the runs before, then the runs after */
    size_t before_count;
    size_t top;                 /* the most rows of each outcome; 0 for all */
    double requests[2];         /* served in a mean run of each side; 0 if not known */
    ARRAY(double) run_requests; /* and in each input, if that is known too */
    bool paired;                /* the nth runs of the two sides were made together */
    struct comparison *comparison;
};

/* Fails on a faulty query, or on `requests` where a side does not know its CPU time. */
bool diff_compare(struct diff *diff, struct error *err);
/* Releases the inputs too. */
void diff_release(struct diff *diff);
