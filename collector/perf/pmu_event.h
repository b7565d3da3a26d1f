/* Events as the kernel describes them under /sys/bus/event_source, which it does for processors
 * that libpfm4 does not know yet. */
#pragma once

#include "collector/host/files.h"
#include "collector/perf/near_names.h"
#include "model/base/span.h"

#include <linux/perf_event.h>

/* Sets the type and the configs for "PMU/TERM,.../". A term is an event's name, a field with its
 * value, as in "umask=0x01", or a field alone, which is 1. */
bool pmu_event_encode(struct host_files *files, struct span spelling, struct perf_event_attr *attr,
                      struct error *err);

/* "PMU/NAME/" for each PMU that has an event of this name. `near` is shown all the other names. */
struct host_names pmu_event_find(struct host_files *files, const char *name,
                                 struct near_names *near);

/* The event's `config` on one CPU. A hybrid processor has a PMU for each kind of core, and a
 * generic event counts only on the first unless its config names another. */
uint64_t pmu_event_config_on(const struct perf_event_attr *attr, int cpu);
