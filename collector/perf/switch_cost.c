#include "collector/perf/switch_cost.h"

#include "collector/host/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    READINGS_IN_WINDOW = 8,
    MOST_DOUBLINGS = 4, /* of the time between readings, once for each window that was low */
};

static const uint64_t BETWEEN_READINGS_NS = 50 * MILLISECOND_NS;

/* Over the thread's life so far. 0 if it is gone, or the kernel does not count. */
static double switches_a_ns_of(pid_t tid)
{
    char path[48];
    char line[96];
    snprintf(path, sizeof path, "/proc/%d/schedstat", tid);
    FILE *file = fopen(path, "re");
    char *at = file ? fgets(line, sizeof line, file) : NULL;
    if (file) {
        fclose(file);
    }
    double columns[3] = {0}; /* time on a CPU, time in its queue, and turns on it */
    for (size_t i = 0; at && i < 3; i++) {
        columns[i] = (double)strtoull(at, &at, 10);
    }
    return columns[0] > 0 ? columns[2] / columns[0] : 0;
}

/* The thread that was sampled last stands for all, since each is that one by its share of time. */
bool switch_cost_is_high(struct switch_cost *cost, uint64_t now_ns, uint64_t samples,
                         uint64_t period_ns, size_t cpu_count)
{
    unsigned doublings = cost->low_windows < MOST_DOUBLINGS ? cost->low_windows : MOST_DOUBLINGS;
    if (cost->sampled_tid <= 0 || now_ns < cost->read_ns + (BETWEEN_READINGS_NS << doublings)) {
        return false;
    }
    if (cost->readings++ == 0) {
        cost->start_ns = now_ns;
        cost->start_samples = samples;
    }
    cost->switches_a_ns += switches_a_ns_of(cost->sampled_tid);
    cost->sampled_tid = 0;
    cost->read_ns = now_ns;
    if (cost->readings < READINGS_IN_WINDOW) {
        return false;
    }
    double used_ns = (double)(samples - cost->start_samples) * (double)period_ns;
    double switches = used_ns * cost->switches_a_ns / READINGS_IN_WINDOW;
    double of_cpus = (double)(now_ns - cost->start_ns) / (double)period_ns * (double)cpu_count;
    *cost = (struct switch_cost){.read_ns = now_ns, .low_windows = cost->low_windows + 1};
    return switches > of_cpus;
}
