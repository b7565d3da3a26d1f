/* Chooses the events and their attributes, by trying on our own process what this kernel allows. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/record_options.h"
#include "collector/perf/warnings.h"
#include "collector/symbolize/kernel/kallsyms.h"

/* An event that counts nothing, disabled. */
struct perf_event_attr probe_dummy(void);

/* Chooses the events, and completes their attrs but for the size of the stack copy. `cpus` will be
 * sampled. Release the list even after a failure. */
bool probe_events(struct event_list *events, const struct record_options *options,
                  const struct cpu_list *cpus, struct kallsyms *kallsyms, struct warnings *warnings,
                  struct error *err);
