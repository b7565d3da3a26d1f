/* Sets the CPU time that a recording's samples cover against the kernel's own account of it. */
#pragma once

#include "collector/host/cpu_ledger.h"
#include "collector/perf/event.h"
#include "model/base/text.h"

enum {
    CROWD_OF_THREADS = 256 /* so many may each run for under a period, or keep us from a CPU */
};

enum sampling_mode {
    SAMPLING_THREADS,       /* each thread has events of its own */
    SAMPLING_FILTERED_CPUS, /* the CPUs have, and we keep the targets' samples */
    SAMPLING_CGROUP,
    SAMPLING_WHOLE_CPUS,
};

/* What was counted over one interval, apart from the samples. */
struct time_account {
    enum sampling_mode mode; /* at its end */
    size_t cpus;
    struct cpu_time used[LEDGER_COLUMNS]; /* 0 where there is no ledger */
    uint64_t busy_ns;                     /* of the sampled CPUs, stolen time included */
    uint64_t steal_ns;

    struct event_total events[EVENT_LIMIT];
    /* Of the first event, but 0 if others' time is in them. */
    uint64_t running_ns;
    uint64_t count;
    uint64_t lost_records; /* these two are of all events */
    uint64_t throttled;

    uint64_t live_threads;
    uint64_t exits;    /* of threads that had events of their own */
    uint64_t regained; /* processes that we had to attach to again after an exec */
};

enum gap {
    GAP_EARLIER_CHILDREN,
    GAP_PRIVILEGED,
    GAP_LOST,
    GAP_THROTTLED,
    GAP_SHORT_THREADS,
    GAP_REGAINED,
    GAP_EVENTS_OFF,
    GAP_SHARED_COUNTER,
    GAP_DROPPED_TICKS,
    GAPS
};

/* Times are in nanoseconds. A clock that is sampled in one mode has only that mode's time. */
struct coverage {
    double used_ns;    /* by the processes that were sampled, in both modes */
    double sampled_ns; /* the same, in the sampled modes */
    double covered_ns;
    double gaps_ns[GAPS]; /* 0 for one that chance or rounding could explain */
    uint64_t lost_samples;
    bool user_only;
    bool whole_cpus;
};

/* `samples` is the total of those that were kept. */
struct coverage coverage_measure(const struct time_account *account,
                                 const struct sampled_event *event, struct value samples);
/* Whether more than 2% of the time is missing. */
bool coverage_falls_short(const struct coverage *coverage);
/* Appends sentences that say how much is missing, why, and what to do. */
void coverage_describe(const struct coverage *coverage, struct text *text);
