/* How many events we can afford: each attachment has every event on each CPU. */
#pragma once

#include "collector/perf/cpu_rings.h"

/* Whether the limit on open files has room for that many attachments. */
bool event_budget_allows(const struct cpu_rings *cpu_rings, size_t attachments);
bool event_budget_may_sample_cpus(const struct cpu_rings *cpu_rings);

/* Chooses between an attachment for each thread and one for whole CPUs. Fails if the limit on
 * descriptors and our privilege allow neither. */
bool event_budget_choose(const struct cpu_rings *cpu_rings, size_t threads, bool *by_thread,
                         struct warnings *warnings, struct error *err);
