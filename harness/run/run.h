/* One run of one step: build its state, start the server, warm it, load it, and leave nothing. */
#pragma once

#include "harness/plan/ladder.h"
#include "harness/results/results.h"
#include "harness/run/supervisor.h"

struct run_order {
    const struct ladder *ladder;
    const struct plan_step *step;
    const char *directory; /* absolute, as are the others */
    const char *log;
    const char *graph; /* where to save a profile; NULL to measure without the profiler */
    bool is_crowded;   /* other programs use the server's CPUs */
};

struct run_outcome {
    struct run run;
    struct error mishap; /* of `stop` or `teardown`; its cause is empty if there was none */
};

/* Fills in the run's figures and verdict. A run that is disqualified, or that could not be
 * profiled, has still succeeded: its `problem` says so. */
bool run_step(const struct run_order *order, const struct watcher *watcher,
              struct run_outcome *outcome, struct error *err);
