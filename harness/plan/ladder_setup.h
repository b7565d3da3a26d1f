/* Makes a plan's ladder: divides the CPUs, and checks the settings against each other. */
#pragma once

#include "harness/plan/ladder.h"

/* `allowed` are the CPUs that we may use. The plan outlives the ladder. */
struct ladder *ladder_new(const struct plan *plan, const struct cpu_list *allowed,
                          bool may_change_host, struct error *err);
