/* One step alone, under one long load: a run of method = runs, or any step's profile. */
#pragma once

#include "harness/run/order.h"
#include "harness/run/supervisor.h"

bool long_run(const struct run_order *order, struct supervisor *supervisor,
              struct run_outcome *outcome, struct error *err);
