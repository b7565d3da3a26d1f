/* Chooses the length from which every wait is reported. Shorter waits are sampled, so a thread
 * gives about one sample for each such length that it waits. Many threads together could still give
 * enough to slow the target, and then the length grows. */
#pragma once

#include "collector/host/clock.h"
#include "model/base/memory.h"

#define SHORTEST_LONG_WAIT_NS MILLISECOND_NS
#define LONGEST_LONG_WAIT_NS (32 * MILLISECOND_NS)

/* All zeros is fresh. The counts are of samples since `since_ns`. */
struct wait_pace {
    uint64_t since_ns;
    uint64_t total;
    uint64_t busiest; /* of the CPUs */
    ARRAY(uint64_t) by_cpu;
};

/* All zeros is fresh. */
struct switch_rate {
    uint64_t since_ns;
    uint64_t switches;
    uint64_t samples;
    /* Once true, these stay so. */
    bool is_high;    /* so that a few microseconds for each switch add up */
    bool is_extreme; /* on some CPU, so that even a tenth of one does */
};

/* Counts a sample, and the switches that it stands for. */
void switch_rate_count(struct switch_rate *rate, uint64_t switches, uint64_t time_ns);

/* Counts a sample, and returns the length to use in place of `long_ns`. */
uint64_t wait_pace_count(struct wait_pace *pace, int cpu, uint64_t time_ns, uint64_t long_ns);
void wait_pace_release(struct wait_pace *pace);
