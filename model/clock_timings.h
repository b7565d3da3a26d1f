/* How long each way of reading the clock takes, as `doctor --clock` measures and prints it. */
#pragma once

#include <stdbool.h>

enum clock_call {
    CLOCK_CALL_GETTIMEOFDAY,
    CLOCK_CALL_REALTIME,
    CLOCK_CALL_MONOTONIC,
    CLOCK_CALL_COARSE,
    CLOCK_CALL_CPU_TIME,
    CLOCK_CALLS
};

struct clock_timing {
    const char *name;
    double library_ns; /* for one call */
    double system_call_ns;
    bool enters_kernel; /* even through the library */
};

struct clock_timings {
    struct clock_timing calls[CLOCK_CALLS];
};
