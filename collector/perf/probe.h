/* Chooses the event and its attributes, by trying on our own process what this kernel allows. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/record_options.h"
#include "collector/perf/warnings.h"
#include "collector/symbolize/kernel/kallsyms.h"

/* An event that counts nothing, disabled. */
struct perf_event_attr probe_dummy(void);

/* Chooses the event, and completes its attr but for the size of the stack copy. `cpu` is one
 * that will be sampled. */
bool probe_event(struct sampled_event *event, const struct record_options *options, int cpu,
                 struct kallsyms *kallsyms, struct warnings *warnings, struct error *err);
