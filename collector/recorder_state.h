/* The inside of a recorder, shared by record.c, which samples, and recording.c, which sums up. */
#pragma once

#include "collector/host/host.h"
#include "collector/perf/copy_size.h"
#include "collector/perf/target.h"
#include "collector/recorder.h"

#include <sys/resource.h>

struct recorder {
    struct record_options options;
    struct origin origin;
    struct warnings warnings;
    struct sampled_event event;
    struct cpu_rings cpu_rings;
    struct event_set events;
    struct target target;
    struct copy_size copy_size;
    bool resizes;

    struct module_set *modules;
    struct unwinder *unwinder;
    struct kallsyms *kallsyms;
    struct stack_builder *builder;

    uint64_t clock_offset_ns; /* from a record's time to our clock's, modulo 2^64 */
    uint64_t start_ns;
    uint64_t drained_ns; /* every record up to here has been taken in */
    uint64_t next_drain_ns;
    uint64_t last_mapping_ns;
    bool stopped;
    uint64_t lost_in_records;

    /* As they stood at the last cut. */
    uint64_t cut_ns;
    uint64_t cut_lost;
    uint64_t cut_running_ns;
    struct host_counters *cut_counters;

    /* Ours, to be put back. */
    struct rlimit descriptor_limit;
    int niceness;
};

/* Takes in every record up to now. */
void recorder_drain(struct recorder *recorder);
struct host_counters *recorder_read_counters(const struct recorder *recorder);
