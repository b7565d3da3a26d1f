/* The CPUs on which a thread may run. */
#pragma once

#include "model/cpu_list.h"

#include <sys/types.h>

/* Confines the calling thread. */
bool run_on_cpus(const struct cpu_list *cpus);
/* Appends the CPUs on which a thread may run; 0 is the caller. */
void allowed_cpus(pid_t tid, struct cpu_list *cpus);
