/* One reading of /proc/stat, /proc/softirqs, /proc/interrupts and the packet counters. */
#pragma once

#include "collector/host/files.h"
#include "model/host_facts.h"

struct interrupt_line {
    char *label;       /* "38" or "LOC" */
    char *description; /* with single spaces */
    uint32_t *counts;  /* one for each of the reading's `cpus`; NULL if all are 0 */
};

struct device_list {
    ARRAY(struct device_counters) devices;
};

struct host_counters {
    uint64_t time_ns;
    ARRAY(struct cpu_counters) cpus; /* those online, ascending */
    uint64_t context_switches;
    ARRAY(struct interrupt_line) interrupts;
    struct device_list network;
    int network_file; /* keeps the namespace's counters readable after its process ends, or -1 */
};

/* Cheap. `pid` names the network namespace whose packets count; 0 is ours. Never NULL: what cannot
 * be read is left out. */
struct host_counters *host_counters_read(int pid);
/* Cheaper still: only the time, and what /proc/stat has. */
struct host_counters *host_counters_read_times(void);
void host_counters_free(struct host_counters *counters);

/* Fills in all but the time and the network. */
void host_counters_parse(struct host_counters *counters, struct host_files *files);
/* `text` is that of /proc/net/dev, or NULL. */
void device_list_parse(struct device_list *list, char *text);
/* NULL for a CPU that was not online. */
const struct cpu_counters *host_counters_of(const struct host_counters *counters, int cpu);
