/* Finds a cgroup in the hierarchy that perf events go by. */
#pragma once

#include "collector/host/procfs.h"

/* `name` is a directory, or a path as /proc/PID/cgroup gives it. Returns the directory, to be
 * freed, or NULL. */
char *cgroup_find(const char *name, struct error *err);
/* Appends the processes in it and in those below it. */
void cgroup_processes(const char *directory, struct id_list *pids);
