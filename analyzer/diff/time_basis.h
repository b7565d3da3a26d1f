/* What a comparison of times rests on: each run's time and work, and whether the runs can show how
 * noisy they are. */
#pragma once

#include "analyzer/query/statistics.h"
#include "model/profile.h"

/* How the runs were made. All zeros is independent runs of one job each. */
struct run_design {
    bool paired; /* the sides have equally many runs, and the nth of each were made together */
    double mean_requests[2];    /* served in a mean run of each side; 0 if not known */
    const double *run_requests; /* in each run, before and then after; NULL if not known */
};

struct timed_run {
    double cpu_ns;
    double unsampled_ns; /* of that */
    double whole_ns;     /* what a share of 100% stands for */
    double requests;     /* 1 if not known */
};

struct time_basis {
    struct timed_run *runs; /* before and then after; NULL if the times are not known */
    size_t counts[2];
    double mean_requests[2]; /* 1 if not known */
    bool paired;
    bool equal_lengths; /* the recordings last equally long, as those of a fixed duration do */

    /* In seconds, for a run or for a request. All NAN if the CPU time is not known. */
    struct ratio_estimate cpu;
    /* Why noise cannot be told from a change in the whole time, and in a function's; or NULL. */
    const struct error *whole_obstacle;
    const struct error *function_obstacle;
};

/* `timed` says that every profile knows its time, and that all are of one kind of time. Free `runs`
 * when done. */
struct time_basis time_basis_make(const struct profile *const *profiles, size_t before_count,
                                  size_t count, bool timed, const struct run_design *design);

/* Whether the runs lost over 1% of their samples, taken together. */
bool runs_lost_too_many(const struct profile *const *runs, size_t count);
