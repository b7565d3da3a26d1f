/* The perf_event_open system call, for which libc has no wrapper. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

enum {
    EVERY_THREAD = -1, /* in place of a pid */
    NO_GROUP = -1,     /* in place of a group leader's descriptor */
};

/* Sets the attr's size, and close-on-exec. Returns the descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
              unsigned long flags);
/* Opens the event and closes it again. On failure errno says why. */
bool perf_can_open(const struct perf_event_attr *attr, pid_t pid, int cpu);
