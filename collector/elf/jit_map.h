/* /tmp/perf-PID.map, in which a runtime lists the code that it has compiled. */
#pragma once

#include "collector/host/root.h"

#include <stdbool.h>
#include <time.h>

/* What must be learnt while the process lives, to find its map when it is gone. */
struct jit_process {
    pid_t pid; /* in its own namespace; 0 for none */
    uid_t owner;
    bool knows_owner;
    time_t start_time; /* a map last written before this is an earlier process's */
    uint64_t root;
    int held; /* the map, in case it is deleted; or -1 */
    char command[16];
};

/* Assumes that the process shares our namespaces, for when /proc cannot tell. */
struct jit_process jit_process_assume(const struct roots *roots, pid_t pid, time_t start_time);
/* Improves on what was assumed, if the process lives. */
void jit_process_inspect(struct jit_process *process, struct roots *roots);
void jit_process_release(struct jit_process *process);

/* A descriptor of the process's map as it is now; or -1, and words that follow the map's name to
 * say why not. */
int jit_map_open(const struct jit_process *process, const struct roots *roots, const char **fault);
