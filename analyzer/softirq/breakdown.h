/* A profile's softirq time for each CPU and vector, beside what /proc/stat said of the same
 * seconds. */
#pragma once

#include "model/base/memory.h"
#include "model/base/string_set.h"

enum softirq_depth {
    DEPTH_ALL, /* every softirq of the CPU: the samples of "@softirq" */
    DEPTH_VECTOR,
    DEPTH_POLL, /* what net_rx_action calls: a driver's poll, or process_backlog */
};

#define VECTOR_OTHER "other" /* in the softirq entry, and in no vector's handler */

/* A figure that is not known is NAN. */
struct softirq_line {
    int cpu; /* NO_CPU for all of them together */
    enum softirq_depth depth;
    const char *vector;   /* "" at DEPTH_ALL */
    const char *function; /* "" where none was sampled */
    uint64_t samples;
    double share;      /* of the CPU's samples, by weight */
    double time_ns;    /* by sampling */
    double time_share; /* of the CPU's time, by sampling */
    double stat_share; /* of the CPU's time, by /proc/stat */
    double runs;       /* by /proc/softirqs */
    double packets;    /* by /proc/net/softnet_stat */
    double packet_ns;  /* the time per packet */
};

struct softirq_breakdown {
    ARRAY(struct softirq_line) lines; /* all CPUs together, then each; parents before children */
    size_t cpu_count;
    struct string_set polls;    /* owns the names of the DEPTH_POLL lines */
    const char *unavailable;    /* why the profile cannot show softirqs, or NULL */
    ARRAY(char *) explanations; /* sentences: on a gap between the two shares, and on counters */
};
