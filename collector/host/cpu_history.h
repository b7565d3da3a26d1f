/* Builds a recording's cpu_timeline from readings of /proc/stat, in bounded memory. */
#pragma once

#include "collector/host/counters.h"
#include "model/cpu_list.h"

enum {
    CPU_HISTORY_LIMIT = 600 /* intervals; at the limit, each two become one */
};

struct cpu_history {
    const struct cpu_list *cpus; /* borrowed */
    struct cpu_timeline timeline;
    struct host_counters *latest;
    uint64_t start_ns;
    uint64_t step_ns;
    uint64_t due_ns; /* when the next reading is wanted */
};

/* The history takes over each reading that it is given. */
struct cpu_history cpu_history_start(const struct cpu_list *cpus, struct host_counters *reading);
void cpu_history_add(struct cpu_history *history, struct host_counters *reading);
/* Adds a last reading, stores the timeline, and starts the next one from that reading. */
void cpu_history_cut(struct cpu_history *history, struct host_counters *reading,
                     struct facts *facts);
void cpu_history_release(struct cpu_history *history);
