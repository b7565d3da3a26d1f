/* The order of the work. With method = runs, each round runs every step once, and every other round
 * goes backwards, so that a steady drift favours neither of two neighbours. With windows, a round
 * is one turn, which starts the steps' servers together. The profiled runs come last. */
#pragma once

#include "harness/plan/ladder.h"
#include "harness/results/results.h"

enum {
    PROFILED_ROUND = 0
};

struct participant {
    const struct plan_step *step;
    struct step_result *result;
    bool is_reference; /* it has this round already, and runs for its neighbours' sake */
};

struct turn {
    ARRAY(struct participant) participants; /* one, unless `by_windows` */
    long round;
    bool by_windows;
    long load_seconds;       /* for each participant */
    double expected_seconds; /* in all */
};

struct schedule {
    ARRAY(struct turn) turns;
};

/* The turns that the results lack. */
struct schedule schedule_make(const struct ladder *ladder, const struct results *results);
void schedule_release(struct schedule *schedule);
/* What the turns from this one on are expected to take. */
double schedule_seconds(const struct schedule *schedule, size_t first_turn);
/* How many runs it holds, of one step or, for NULL, of all. */
size_t schedule_runs(const struct schedule *schedule, const struct step_result *result);
