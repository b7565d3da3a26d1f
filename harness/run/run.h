/* One run of one step: build its state, start the server, warm it, load it, and leave nothing. */
#pragma once

#include "harness/results/results.h"
#include "harness/run/order.h"
#include "harness/run/supervisor.h"

struct run_outcome {
    struct run run;
    struct error cleanup_error; /* of `stop` or `teardown`; its cause is empty if there was none */
};

/* Fills in the run's figures and verdict. A run that is disqualified, or that could not be
 * profiled, has still succeeded: its `problem` says so. */
bool run_step(const struct run_order *order, const struct watcher *watcher,
              struct run_outcome *outcome, struct error *err);
