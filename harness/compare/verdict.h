/* What a series of pairs shows: the change in CPU and wall time, and in each function's time. */
#pragma once

#include "analyzer/diff/diff.h"
#include "analyzer/diff/rows.h"
#include "harness/compare/series.h"

/* Set `order`, `series`, `diff.top` and `diff.inputs.queries`, and call verdict_reach. */
struct verdict {
    const struct series_order *order;
    struct pair_series *series;

    struct ratio_estimate cpu;  /* in seconds */
    struct ratio_estimate wall; /* all NAN for commands that ran together */
    struct warnings warnings;

    /* Of the pairs in which both runs were sampled well. With none, the rest is empty. */
    struct diff diff;
    struct profile *merged[SIDES];
    /* Those asked for, or else all: first those whose self time changed significantly, and the
     * largest changes in it first. */
    struct diff_rows functions;
    struct error no_functions; /* why there is no comparison, if there is none */
};

/* The series has at least one pair, and its profiles are taken over. Fails on a faulty query. */
bool verdict_reach(struct verdict *verdict, struct error *err);
void verdict_release(struct verdict *verdict);

/* How much a function's self time grew in a mean run. */
double self_growth_ns(const struct change *change);
