/* Which CPUs are online. */
#pragma once

#include "model/cpu_list.h"

/* From sysfs. Where that is not mounted, as in some containers, the CPUs are numbered from 0. */
bool online_cpus_read(struct cpu_list *cpus, struct error *err);
/* Fails, naming the CPUs to choose from, if one of `wanted` is not in `online`. */
bool online_cpus_check(const struct cpu_list *wanted, const struct cpu_list *online,
                       struct error *err);
