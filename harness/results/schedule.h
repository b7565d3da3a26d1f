/* The order of the runs. Each round runs every step once, and every other round goes backwards,
 * so that a steady drift favours neither of two neighbours. The profiled runs come last. */
#pragma once

#include "harness/plan/ladder.h"
#include "harness/results/results.h"

enum {
    PROFILED_ROUND = 0
};

struct turn {
    const struct plan_step *step;
    struct step_result *result;
    long round;
};

struct schedule {
    ARRAY(struct turn) turns;
};

/* The runs that the results lack. Free `turns.items`. */
struct schedule schedule_make(const struct ladder *ladder, const struct results *results);
/* What one run is expected to take, before any has been timed. */
double schedule_run_seconds(const struct ladder *ladder);
