/* One ring for each CPU, shared by all of that CPU's events. */
#pragma once

#include "collector/perf/probe.h"
#include "collector/perf/ring.h"
#include "model/cpu_list.h"

#include <poll.h>

struct lane {
    int cpu;
    bool sampled;    /* otherwise it only tells of mappings, forks and switches */
    uint64_t config; /* of the event on this CPU */
    int owner;       /* the ring's own event, which outlives every target */
};

/* All zeros is empty. */
struct lanes {
    size_t count;
    struct lane *list;
    struct ring *rings;
    struct pollfd *polls;
    struct cpu_list sampled;
    size_t ring_size; /* of a sampled CPU */
};

bool cpus_online(struct cpu_list *cpus, struct error *err);

/* `wanted` is NULL for every CPU. */
bool lanes_construct(struct lanes *lanes, const struct cpu_list *wanted, struct error *err);
void lanes_destruct(struct lanes *lanes);

/* Maps rings for so many bytes a second on each CPU, or smaller ones where we may not lock that
 * much. Stops sampling the CPUs that lack the event. */
bool lanes_map(struct lanes *lanes, const struct event *event, uint64_t bytes_a_second,
               struct warnings *warnings, struct error *err);

/* Until a ring is a quarter full, or the time has passed. Returns false if a signal came. */
bool lanes_wait(struct lanes *lanes, uint64_t timeout_ns);
