/* Finds the most that this kernel lets us sample, by trying it on ourselves. */
#pragma once

#include "collector/perf/event.h"
#include "collector/recorder.h"
#include "collector/symbolize/kernel/kallsyms.h"

#include <sys/types.h>

/* What a recording does without. */
struct warnings {
    ARRAY(struct error) list;
};

/* PERF_FORMAT_LOST, from Linux 6.0. */
enum {
    READ_LOST = 1 << 4
};

/* An event that counts nothing, disabled. */
struct perf_event_attr probe_dummy(void);

/* Chooses the event, and completes its attr but for the size of the stack copy. `cpu` is one
 * that will be sampled. */
bool probe_event(struct sampled_event *event, const struct record_options *options, int cpu,
                 struct kallsyms *kallsyms, struct warnings *warnings, struct error *err);
