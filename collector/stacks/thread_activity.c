#include "collector/stacks/thread_activity.h"

#include "collector/host/clock.h"
#include "collector/host/line_reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLEEPS_KEY "voluntary_ctxt_switches:"

enum {
    USER_TIME_FIELD = 14 /* of `stat`; the system time follows it */
};

static void take_stat_line(const char *line, struct thread_activity *activity)
{
    const char *field = strrchr(line, ')');
    activity->runnable = field && strncmp(field, ") R", 3) == 0;
    for (int i = 2; field && i < USER_TIME_FIELD; i++) {
        field = strchr(field + 1, ' ');
    }
    if (field) {
        char *rest = NULL;
        uint64_t ticks = strtoull(field, &rest, 10);
        ticks += strtoull(rest, NULL, 10);
        activity->cpu_ns = ticks * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
    }
}

static void take_status_line(const char *line, struct thread_activity *activity)
{
    if (strncmp(line, SLEEPS_KEY, strlen(SLEEPS_KEY)) == 0) {
        activity->sleeps = strtoull(line + strlen(SLEEPS_KEY), NULL, 10);
    }
}

static void read_lines(pid_t tid, const char *name,
                       void (*take)(const char *line, struct thread_activity *activity),
                       struct thread_activity *activity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    struct line_reader reader = {.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                 .remaining = UINT64_MAX};
    if (reader.descriptor < 0) {
        *activity = (struct thread_activity){0};
        return;
    }
    for (const char *line; (line = line_reader_next(&reader));) {
        take(line, activity);
    }
    close(reader.descriptor);
}

struct thread_activity thread_activity_read(pid_t tid)
{
    struct thread_activity activity = {0};
    read_lines(tid, "stat", take_stat_line, &activity);
    read_lines(tid, "status", take_status_line, &activity);
    return activity;
}
