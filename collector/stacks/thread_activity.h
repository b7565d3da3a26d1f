/* What the scheduler says of a running thread: whether it sleeps, and how much it has run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_activity {
    bool runnable;
    uint64_t sleeps; /* voluntary context switches so far */
    uint64_t cpu_ns; /* so far, in steps of a clock tick */
};

/* All zeros for a thread that is gone. */
struct thread_activity thread_activity_read(pid_t tid);
