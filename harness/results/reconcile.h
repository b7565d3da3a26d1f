/* Gives each step of a ladder its row, and keeps what earlier sittings measured. */
#pragma once

#include "harness/plan/ladder.h"
#include "harness/results/results.h"

/* Starts a new sitting. Rows that the plan no longer has stay, if they ever ran. Fails if a step
 * that has run is now set otherwise, unless that is only a change made by hand: its runs are then
 * set aside, to be measured again. */
bool results_reconcile(struct results *results, const struct ladder *ladder, struct error *err);
/* Makes the ladder go on with the method and the load with which the results began, if they have.
 */
void results_keep_method(struct results *results, struct ladder *ladder);
