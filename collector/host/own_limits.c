#include "collector/host/own_limits.h"

#include <sched.h>

enum {
    PROMPT_NICENESS = -20
};

struct own_limits own_limits_read(void)
{
    struct own_limits limits = {.niceness = getpriority(PRIO_PROCESS, 0)};
    getrlimit(RLIMIT_NOFILE, &limits.descriptors);
    return limits;
}

void own_limits_raise(const struct own_limits *limits)
{
    struct rlimit raised = {limits->descriptors.rlim_max, limits->descriptors.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    setpriority(PRIO_PROCESS, 0, PROMPT_NICENESS);
}

void own_limits_go_real_time(struct own_limits *limits)
{
    if (!limits->tried_real_time && sched_getscheduler(0) == SCHED_OTHER) {
        struct sched_param lowest = {.sched_priority = 1};
        limits->is_real_time =
            sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest) == 0;
    }
    limits->tried_real_time = true;
}

void own_limits_restore_priority(struct own_limits *limits)
{
    if (limits->is_real_time) {
        /* Only CAP_SYS_NICE may clear the flag. */
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
        limits->is_real_time = false;
    }
    setpriority(PRIO_PROCESS, 0, limits->niceness);
}

void own_limits_restore(struct own_limits *limits)
{
    own_limits_restore_priority(limits);
    setrlimit(RLIMIT_NOFILE, &limits->descriptors);
}
