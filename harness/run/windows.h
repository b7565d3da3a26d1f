/* One start of method = windows: the steps' servers run at once, and the load visits them in short
 * windows of random order. Whatever disturbs the machine for longer than a window then disturbs
 * every step alike. A server that waits is stopped, so that it cannot disturb the others. */
#pragma once

#include "harness/run/order.h"
#include "harness/run/supervisor.h"

bool windows_run(const struct run_order *order, struct supervisor *supervisor,
                 struct run_outcome *outcomes, struct error *err);
