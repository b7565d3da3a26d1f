/* What a recording stores about its host: facts, and the change in the kernel's counters. */
#pragma once

#include "collector/host/counters.h"
#include "model/cpu_list.h"
#include "model/facts.h"

/* Sets the facts of the kernel, its settings and the processor, which seldom change. */
void host_describe_identity(struct facts *facts);
/* Sets the profile's other facts, as model/host_facts.h spells them. `cpus` are those that were
 * sampled; NULL or an empty list is all. */
void host_describe(const struct host_counters *before, const struct host_counters *after,
                   const struct cpu_list *cpus, struct facts *facts);
