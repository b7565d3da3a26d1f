/* What a recording stores about its host: facts, and the change in the kernel's counters. */
#pragma once

#include "model/cpu_list.h"
#include "model/profile.h"

struct host_counters;

/* Cheap. `pid` names the network namespace whose packets count; 0 is ours. Never NULL: what cannot
 * be read is left out. */
struct host_counters *host_counters_read(int pid);
void host_counters_free(struct host_counters *counters);

/* Sets the profile's facts. `cpus` are those that were sampled. */
void host_describe(const struct host_counters *before, const struct host_counters *after,
                   const struct cpu_list *cpus, struct profile *profile);
