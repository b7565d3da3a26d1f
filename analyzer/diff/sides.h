/* What is known of each side of a comparison as a whole: its samples, noise and CPU time. */
#pragma once

#include "analyzer/diff/comparison_index.h"

struct compared_side {
    uint64_t samples;
    enum noise_source noise;
    size_t pieces; /* how many stretches or repeats */
    /* The mean of a run; 0 if any run does not know. Off-CPU, these are the time blocked. */
    double cpu_time_ns;
    double whole_time_ns; /* what a share of 100% stands for: idle time too, where it was sampled */
    double unsampled_ns;  /* the part of cpu_time_ns that is in no share */
    const char *time_unknown; /* why they are 0, or NULL */
    bool user_only;           /* they leave out the kernel's time */
    double duration_ns;       /* of a mean run; NAN if any run does not know */
    double busy_percent;      /* of the samples, where idle CPUs were sampled; otherwise NAN */
};

void describe_sides(const struct comparison_index *index, const struct measured_side measured[2],
                    struct compared_side *before, struct compared_side *after);
