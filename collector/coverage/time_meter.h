/* Keeps the kernel's account of a target's time while it is recorded, for coverage.h to judge. */
#pragma once

#include "collector/coverage/coverage.h"
#include "collector/perf/target.h"

/* All zeros has not started. */
struct time_meter {
    struct target *target;
    struct cpu_ledger ledger; /* empty unless the target is made of processes */
    uint64_t next_ns;         /* the earliest time for the next reading or glance */

    /* As of the last reading. */
    uint64_t read_ns;
    uint64_t pause_ns;
    bool has_unsampled;
    uint64_t live_threads;
    uint64_t forks;
    uint64_t exits;
    uint64_t known_losses;

    uint64_t regained;     /* the recorder adds to these two */
    uint64_t lost_records; /* as the rings tell */
    struct event_set_totals totals;
    struct time_account at_cut; /* its counts are since the start */
};

void time_meter_start(struct time_meter *time_meter, struct target *target);
void time_meter_release(struct time_meter *time_meter);

/* Keeps the ledger fresh. Call it after each drain. */
void time_meter_keep_up(struct time_meter *time_meter, uint64_t now_ns);
/* From now on, we may not sample these processes. */
void time_meter_deny(struct time_meter *time_meter, const struct id_list *pids);
/* What was used so far does not count. */
void time_meter_skip(struct time_meter *time_meter);
/* Reads the ledger, and the events' totals for time_meter_cut. */
void time_meter_read_all(struct time_meter *time_meter);
/* The account since the last cut, but for `busy_ns`, `steal_ns` and `throttled`. */
struct time_account time_meter_cut(struct time_meter *time_meter);

/* Whether the target has CROWD_OF_THREADS alive. */
bool time_meter_sees_crowd(const struct time_meter *time_meter);
/* Whether short threads have cost so much since the last cut that whole CPUs should be sampled.
 * `samples` is the number taken since then, each for about `period_ns`. */
bool time_meter_misses_threads(const struct time_meter *time_meter, uint64_t samples,
                               uint64_t period_ns);
