/* One thread's share of the load: its connections, and the loop that keeps them busy. */
#pragma once

#include "harness/load/latency.h"
#include "harness/load/target.h"

#include <stdatomic.h>

/* A burst sends for its length, and ends when every request has been answered. A closed loop begins
 * with a request on each connection, so a burst of no length opens them all. */
struct burst {
    uint64_t length_ns;
    bool paced;    /* at the target's rate, if it has one */
    bool measured; /* otherwise only its errors and statuses count */
};

/* All zeros is nothing. */
struct load_counts {
    uint64_t errors;
    uint64_t non_2xx;
    uint64_t unmeasured_non_2xx;
    const char *first_failure;
    unsigned bad_status;        /* the last that was not 2xx */
    struct latencies latencies; /* of the measured requests, from when each was due */
    /* At a fixed rate: the measured bursts' time, and that by which the answers fell behind. */
    double answering_ns;
};

struct worker;

/* `number` counts from 0 among the target's threads. Returns NULL with errno set. */
struct worker *worker_new(const struct load_target *target, size_t number);
void worker_free(struct worker *worker);

/* Returns the time that its requests took. Ends early once `cancelled` is set. */
uint64_t worker_run(struct worker *worker, struct burst burst, const atomic_bool *cancelled);
/* The caller may read or clear them between bursts. */
struct load_counts *worker_counts(struct worker *worker);
