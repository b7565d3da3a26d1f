/* --fail-slower, for diff and compare. Each function says why it fails, and gives the exit status.
 */
#pragma once

#include "analyzer/diff/comparison.h"
#include "cli/arguments.h"

/* Sets the limit, in percent; it is INFINITY without the flag. */
bool time_gate_parse(const struct arguments *arguments, double *limit, struct error *err);
/* On the whole CPU time, which must have an interval. */
int time_gate_on_whole(const struct ratio_estimate *cpu, double limit);
/* On the time of each name that the comparison was asked about. */
int time_gate_on_names(const struct comparison *comparison, double limit);
/* For a gate that has nothing to judge by. */
int time_gate_cannot_tell(const struct error *obstacle);
