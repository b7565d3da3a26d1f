/* Converts a profile's shares to CPU time, where the profile knows enough. */
#pragma once

#include "model/profile.h"

#include <math.h>

struct run_time {
    /* What the targets used; off-CPU, how long they were blocked. 0 if not known. */
    double cpu_ns;
    double whole_ns;     /* what a share of 100% stands for: idle time too, where it was sampled */
    double unsampled_ns; /* the part of cpu_ns that no sample saw, and that is in no share */
    const char *unknown; /* why the times are not known, or NULL */
    bool user_only;      /* the kernel's time is not in them */

    bool whole_cpus;     /* the profile is of whole CPUs, which may idle */
    bool counts_idle;    /* its event goes on while they do, as a clock does and cycles do not */
    double busy_percent; /* of those CPUs' time; NAN if not known */
};

struct run_time run_time_of(const struct profile *profile);

/* What a share of the busy time is of all time, where the event stops while a CPU idles. NAN
 * elsewhere: a plain share is then of all time already. */
static inline double run_time_share(const struct run_time *time, double busy_percent)
{
    return time->counts_idle ? NAN : busy_percent * time->busy_percent / 100;
}
