#include "harness/load/latency.h"

#include "model/base/memory.h"

#include <math.h>

enum {
    STEPS = 1 << LATENCY_STEP_BITS
};

void latencies_add(struct latencies *latencies, uint64_t latency_ns)
{
    unsigned shift = (unsigned)(63 - __builtin_clzll(latency_ns | STEPS)) - LATENCY_STEP_BITS;
    uint64_t bucket = (uint64_t)shift * STEPS + (latency_ns >> shift);
    size_t last = COUNT_OF(latencies->buckets) - 1;
    latencies->buckets[bucket < last ? bucket : last]++;
    latencies->count++;
    latencies->longest_ns = latency_ns > latencies->longest_ns ? latency_ns : latencies->longest_ns;
}

void latencies_merge(struct latencies *sum, const struct latencies *more)
{
    for (size_t i = 0; i < COUNT_OF(sum->buckets); i++) {
        sum->buckets[i] += more->buckets[i];
    }
    sum->count += more->count;
    sum->longest_ns = more->longest_ns > sum->longest_ns ? more->longest_ns : sum->longest_ns;
}

static double middle_of(size_t bucket)
{
    size_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    double width = ldexp(1, (int)shift);
    return (double)(bucket - shift * STEPS) * width + (width - 1) / 2;
}

double latencies_percentile_ns(const struct latencies *latencies, double percent)
{
    if (latencies->count == 0) {
        return NAN;
    }
    /* The small allowance keeps 99.99% of 10,000 from rounding up to all of them. */
    uint64_t rank = (uint64_t)ceil(percent / 100 * (double)latencies->count - 1e-6);
    if (rank >= latencies->count) {
        return (double)latencies->longest_ns;
    }
    size_t bucket = 0;
    for (uint64_t seen = latencies->buckets[0]; seen < rank;) {
        seen += latencies->buckets[++bucket];
    }
    return fmin(middle_of(bucket), (double)latencies->longest_ns);
}
