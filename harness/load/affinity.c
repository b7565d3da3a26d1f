#include "harness/load/affinity.h"

#include <sched.h>

enum {
    CPU_LIMIT = 8192
};

bool run_on_cpus(const struct cpu_list *cpus)
{
    cpu_set_t set[CPU_LIMIT / CPU_SETSIZE] = {0};
    for (size_t i = 0; i < cpus->cpus.count; i++) {
        CPU_SET_S((size_t)cpus->cpus.items[i], sizeof set, set);
    }
    return sched_setaffinity(0, sizeof set, set) == 0;
}

void allowed_cpus(pid_t tid, struct cpu_list *cpus)
{
    cpu_set_t set[CPU_LIMIT / CPU_SETSIZE] = {0};
    sched_getaffinity(tid, sizeof set, set);
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
        if (CPU_ISSET_S((size_t)cpu, sizeof set, set)) {
            ARRAY_PUSH(cpus->cpus, cpu);
        }
    }
}
