/* A step's medians and intervals, and its gain over the step before. What is not known is NAN. */
#pragma once

#include "analyzer/query/statistics.h"
#include "harness/results/results.h"
#include "model/profile.h"

struct estimate {
    double median;
    /* Student's, from the logarithms of the runs, and widened if need be to hold the median. */
    struct interval interval;
};

/* In percent. */
struct gain {
    double percent; /* from one median to the other; with windows, the mean over the starts */
    /* The rest is from the paired t-test on logarithms, of runs of one round and one boot. */
    struct interval interval;
    double p_value;
    double smallest; /* the least gain that would have been significant */
    enum answer significant;
    size_t pairs;
    bool across_reboot; /* too few pairs share a boot */
    bool interleaved;   /* most pairs were measured in one sitting */
};

enum limit {
    LIMIT_UNKNOWN,
    LIMIT_SERVER,
    LIMIT_LOAD,
    LIMIT_BOTH,
    LIMIT_NEITHER,
};

struct estimate summary_estimate(const struct step_result *result, enum figure figure);
/* `before` may be NULL. */
struct gain summary_gain(const struct step_result *before, const struct step_result *after,
                         enum figure figure);
/* Over all its runs, disqualified or not. */
double summary_total(const struct step_result *result, enum figure figure);
/* Which side had no CPU time to spare. */
enum limit summary_limit(const struct step_result *result);
/* Whether a run that counts has only the CPU time of the server's processes. Then that is what is
 * used of every run, and of a step that it is compared with. */
bool summary_counts_processes(const struct step_result *result);
bool summary_has_windows(const struct step_result *result);
/* The requests a second that its plan fixes; 0 for a closed loop. */
double summary_fixed_rate(const struct step_result *result);
bool summary_polls(const struct step_result *result);
