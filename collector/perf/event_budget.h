/* How many events we can afford: there is one for each attachment on each CPU. */
#pragma once

#include "collector/perf/cpu_rings.h"

bool event_budget_allows(const struct cpu_rings *cpu_rings, size_t attachments);
bool event_budget_may_sample_cpus(const struct cpu_rings *cpu_rings);

/* Chooses between events for each of so many threads, and for each CPU. Fails if neither can be
 * had. */
bool event_budget_choose(const struct cpu_rings *cpu_rings, size_t threads, bool *by_thread,
                         struct warnings *warnings, struct error *err);
