/* The count and the run times of each softirq vector on each CPU, as `profile softirqs` traces and
 * prints them. */
#pragma once

#include "model/host_facts.h"

/* Bucket 0 is under 1 µs, bucket N begins at 2^(N-1) µs, and the last has no end. */
enum {
    RUN_TIME_BUCKETS = 22
};

struct softirq_runs {
    uint64_t count;
    uint64_t total_ns;
    uint64_t longest_ns;
    uint64_t histogram[RUN_TIME_BUCKETS];
};

/* One CPU's runs. All zeros has seen none. */
struct softirq_timer {
    int cpu;
    struct softirq_runs vectors[SOFTIRQ_VECTORS];
    bool running; /* softirqs do not nest */
    uint32_t vector;
    uint64_t entered_ns;
};

struct softirq_times {
    ARRAY(struct softirq_timer) cpus;
    uint64_t duration_ns;
    uint64_t lost; /* entries and exits that did not fit in the ring */
};
