/* What to sample, and how. */
#pragma once

#include "model/cpu_list.h"

#include <sys/types.h>

/* The longest that a recorder leaves its rings unread. */
#define RECORDER_LONGEST_PAUSE_NS UINT64_C(500000000)

enum target_kind {
    TARGET_PIDS,
    TARGET_CPUS,
    TARGET_CGROUP,
    TARGET_COMMAND,
};

/* Zero is the default of each field. What the fields point to must outlive the recorder. */
struct record_options {
    enum target_kind target;
    const pid_t *pids;
    size_t pid_count;
    const char *name;            /* with `pids`: also the processes of this name that start later */
    bool children;               /* with the descendants of `pids` that already run */
    const struct cpu_list *cpus; /* NULL for all; with another kind of target, narrows it */
    const char *cgroup;
    char *const *command;

    const char *const *events;
    size_t event_count; /* at most EVENT_LIMIT */
    uint32_t frequency;
    uint64_t period;     /* in place of a frequency */
    uint32_t stack_size; /* bytes of stack in each sample; by default, what the target needs */
    bool frame_pointers;
    bool off_cpu; /* these two only choose the events: from then on, ask event_is_wait */
    bool wall;
    bool wakers;
    bool no_stitch;
    /* May sample whole CPUs to spare a target that switches often. That changes what the target
     * pays, so it does not suit a comparison. */
    bool spares_switches;
    bool tells_services; /* finds the unit or container of each sampled process */
    bool native;         /* without the frames of Python, Java and JavaScript */
    /* Of a recording that is cut into intervals: where their naming may keep a cache. */
    const char *series_directory;
};
