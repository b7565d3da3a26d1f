/* What a recorder holds. Only recorder.c and the files beside this one see it. */
#pragma once

#include "collector/coverage/time_meter.h"
#include "collector/host/counters.h"
#include "collector/host/cpu_history.h"
#include "collector/host/own_limits.h"
#include "collector/host/services.h"
#include "collector/perf/copy_size.h"
#include "collector/perf/switch_cost.h"
#include "collector/runtime/python/capture.h"
#include "collector/stacks/stack_builder.h"
#include "collector/waits/wait_recorder.h"

struct recorder {
    struct record_options options;
    struct origin origin;
    struct text title; /* of the origin */
    struct warnings warnings;
    struct event_list sampled;
    struct cpu_rings cpu_rings;
    struct event_set events;
    struct target target;
    struct copy_size copy_size;
    bool resizes;    /* the stack copy follows what the target needs */
    bool may_switch; /* to whole CPUs, for the sake of short or often switching threads */
    struct switch_cost switch_cost;

    struct module_set *modules;
    struct unwinder *unwinder;
    struct kallsyms *kallsyms;
    struct naming_caches caches;
    struct runtimes runtimes;
    struct python_capture *python;
    struct stack_builder *builder;
    struct wait_recorder *waits; /* NULL unless waits are recorded */

    uint64_t clock_offset_ns; /* from a record's time to our clock's, modulo 2^64 */
    uint64_t start_ns;
    uint64_t drained_ns; /* every record up to here has been taken in */
    uint64_t next_drain_ns;
    uint64_t last_mapping_ns;
    bool stopped;
    struct time_meter time_meter;
    struct cpu_history cpu_history;
    struct services services; /* since the last cut */

    /* As they stood at the last cut. */
    uint64_t cut_ns;
    uint64_t cut_samples;
    struct host_counters *cut_counters;
    struct facts identity; /* of the host; a series reads it once a minute */
    uint64_t identity_due_ns;

    struct own_limits own_limits;
};

static inline const struct event *first_event(const struct recorder *recorder)
{
    return &recorder->sampled.items[0].type;
}
