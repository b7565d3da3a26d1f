/* A thread's own event is stopped and started at each context switch, which costs about as much as
 * a sample. Tells when that comes to more than sampling whole CPUs would. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* All zeros is fresh. Set `sampled_tid` at each sample. */
struct switch_cost {
    pid_t sampled_tid;
    uint64_t read_ns;
    unsigned low_windows; /* so far */

    /* Of the present window. */
    uint64_t start_ns;
    uint64_t start_samples;
    unsigned readings;
    double switches_a_ns; /* of CPU time, summed over the readings */
};

/* Call it after each drain. `samples` have been taken so far, each for `period_ns` of CPU time. */
bool switch_cost_is_high(struct switch_cost *cost, uint64_t now_ns, uint64_t samples,
                         uint64_t period_ns, size_t cpu_count);
