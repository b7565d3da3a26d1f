/* A histogram of latencies, whose percentiles are right to 0.2%. */
#pragma once

#include <stdint.h>

enum {
    LATENCY_STEP_BITS = 8, /* each doubling has this many bits' worth of buckets */
    LATENCY_DOUBLINGS = 34 /* which reaches past half an hour */
};

/* All zeros is empty. */
struct latencies {
    uint64_t count;
    uint64_t longest_ns;
    uint64_t buckets[LATENCY_DOUBLINGS << LATENCY_STEP_BITS];
};

void latencies_add(struct latencies *latencies, uint64_t latency_ns);
void latencies_merge(struct latencies *sum, const struct latencies *more);
/* The least latency that so many percent do not exceed; NAN of none. */
double latencies_percentile_ns(const struct latencies *latencies, double percent);
