/* Carries out one turn of the schedule under a supervisor, and leaves nothing running. */
#pragma once

#include "harness/run/order.h"
#include "harness/run/supervisor.h"

/* Fills in each participant's figures and verdict. A run that is disqualified, or that could not be
 * profiled, has still succeeded: its `problem` says so. */
bool run_turn(const struct run_order *order, const struct watcher *watcher,
              struct run_outcome *outcomes, struct error *err);
