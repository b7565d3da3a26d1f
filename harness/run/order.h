/* What one run is asked to do. */
#pragma once

#include "harness/plan/ladder.h"

struct run_order {
    const struct ladder *ladder;
    const struct plan_step *step;
    const char *directory; /* absolute, as are the others */
    const char *log;
    const char *graph; /* where to save a profile; NULL to measure without the profiler */
    bool is_crowded;   /* other programs use the server's CPUs */
};
