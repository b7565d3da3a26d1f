/* The processes that descend from one. A subreaper keeps even those that turn into daemons. */
#pragma once

#include "collector/host/procfs.h"

/* Appends the living descendants of a process, without those in `spared` and theirs. */
void process_tree_list(pid_t ancestor, const struct id_list *spared, struct id_list *pids);
/* Kills and reaps our descendants, without those in `spared` and theirs. We must be a subreaper. */
void process_tree_end(const struct id_list *spared);
bool process_is_alive(pid_t pid);
/* Its own CPU time, and that of the children that it has reaped; 0 once it is gone. */
uint64_t process_cpu_ns(pid_t pid);
/* Whether it ignores SIGCHLD. The kernel then keeps no account of its children's time. */
bool process_ignores_children(pid_t pid);
