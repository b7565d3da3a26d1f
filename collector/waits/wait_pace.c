#include "collector/waits/wait_pace.h"

#include <stdlib.h>
#include <string.h>

/* Samples a second. The first costs a CPU a few percent, and the second is what we can read. */
enum {
    RATE_ON_A_CPU = 5000,
    RATE_IN_ALL = 40000,
    BURST_MILLISECONDS = 200, /* at those rates */
};

enum {
    HIGH_SWITCH_RATE = 15000,
    EXTREME_SWITCHES_A_SAMPLE = 50, /* a busy CPU gives a thousand samples a second, or more */
};

void switch_rate_count(struct switch_rate *rate, uint64_t switches, uint64_t time_ns)
{
    if (time_ns > rate->since_ns + 100 * MILLISECOND_NS) {
        rate->since_ns = time_ns;
        rate->switches = 0;
        rate->samples = 0;
    }
    rate->switches += switches;
    rate->samples++;
    bool is_high = rate->switches >= HIGH_SWITCH_RATE / 10;
    rate->is_high |= is_high;
    rate->is_extreme |= is_high && rate->switches >= EXTREME_SWITCHES_A_SAMPLE * rate->samples;
}

static bool exceeds(const struct wait_pace *pace, uint64_t milliseconds)
{
    return pace->busiest * 1000 > RATE_ON_A_CPU * milliseconds ||
           pace->total * 1000 > RATE_IN_ALL * milliseconds;
}

uint64_t wait_pace_count(struct wait_pace *pace, int cpu, uint64_t time_ns, uint64_t long_ns)
{
    while (pace->by_cpu.count <= (size_t)cpu) {
        ARRAY_PUSH(pace->by_cpu, 0);
    }
    pace->since_ns = pace->since_ns ? pace->since_ns : time_ns;
    pace->total++;
    if (++pace->by_cpu.items[cpu] > pace->busiest) {
        pace->busiest++;
    }
    uint64_t milliseconds =
        time_ns > pace->since_ns ? (time_ns - pace->since_ns) / MILLISECOND_NS : 0;
    if (exceeds(pace, milliseconds + BURST_MILLISECONDS)) {
        long_ns = long_ns < LONGEST_LONG_WAIT_NS ? 2 * long_ns : long_ns;
    } else if (milliseconds < 1000) {
        return long_ns;
    } else if (!exceeds(pace, milliseconds / 3)) {
        long_ns = long_ns > SHORTEST_LONG_WAIT_NS ? long_ns / 2 : long_ns;
    }
    memset(pace->by_cpu.items, 0, pace->by_cpu.count * sizeof *pace->by_cpu.items);
    *pace = (struct wait_pace){.since_ns = time_ns, .by_cpu = pace->by_cpu};
    return long_ns;
}

void wait_pace_release(struct wait_pace *pace)
{
    free(pace->by_cpu.items);
}
