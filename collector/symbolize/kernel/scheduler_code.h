/* Where the kernel has the code by which the stacks of waits and wakers are cut to size. */
#pragma once

#include "collector/bpf/waits.h"

#include <stddef.h>

enum {
    SCHEDULER_RANGES = 8
};

/* The ranges are empty where the kernel hides its addresses. */
struct scheduler_code {
    /* The functions in which a thread sleeps, starts or wakes another. */
    struct code_range scheduling[SCHEDULER_RANGES];
    struct code_range interrupt_entries[WAITS_INTERRUPT_RANGES];
    char finish_switch[64];   /* what the compiler has made of the name finish_task_switch, or "" */
    bool has_exit_tracepoint; /* sched_exit_tp */
};

/* `path` is /proc/kallsyms, or a copy. */
struct scheduler_code scheduler_code_find(const char *path);
bool scheduler_code_has(const struct scheduler_code *code, uint64_t address);
/* How many of a call chain's innermost frames are those of our own probe: all that come before the
 * scheduler's first. 0 if the chain has none of the scheduler's. */
size_t scheduler_code_probe_frames(const struct scheduler_code *code, const uint64_t *frames,
                                   size_t count);
