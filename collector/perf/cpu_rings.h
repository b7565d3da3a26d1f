/* One ring for each CPU, shared by all of that CPU's events. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/ring.h"
#include "collector/perf/warnings.h"
#include "model/cpu_list.h"

#include <poll.h>

struct cpu_ring {
    int cpu;
    bool sampled;                  /* otherwise its ring gets only mappings, forks and switches */
    int owner;                     /* the ring's own event, which outlives every target */
    uint64_t configs[EVENT_LIMIT]; /* of each event on this CPU */
};

/* All zeros is empty. */
struct cpu_rings {
    size_t count;
    struct cpu_ring *list;
    struct ring *rings;
    struct pollfd *polls;
    struct cpu_list sampled;
    bool wakes_seldom;  /* set before they are mapped: they are then large even at a low rate */
    size_t ring_size;   /* of a sampled CPU */
    size_t events_each; /* that an attachment opens on each CPU */
};

/* `wanted` is NULL for every CPU. */
bool cpu_rings_construct(struct cpu_rings *cpu_rings, const struct cpu_list *wanted,
                         struct error *err);
void cpu_rings_destruct(struct cpu_rings *cpu_rings);

/* Stops sampling the CPUs that lack one of the events. Fails if none is left. */
bool cpu_rings_fit_events(struct cpu_rings *cpu_rings, const struct event_list *events,
                          struct warnings *warnings, struct error *err);
/* Maps rings sized for the events' rates, or smaller ones if we may not lock that much memory. */
bool cpu_rings_map(struct cpu_rings *cpu_rings, const struct event_list *events, size_t sample_size,
                   struct warnings *warnings, struct error *err);

/* Sleeps until a ring is a quarter full or holds 4 MiB, or the time has passed. Returns false if a
 * signal came. */
bool cpu_rings_wait(struct cpu_rings *cpu_rings, uint64_t timeout_ns);
/* Whether one is that full now. */
bool cpu_rings_are_filling(struct cpu_rings *cpu_rings);
