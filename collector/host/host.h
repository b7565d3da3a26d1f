/* What a recording stores about its host: facts, and the change in the kernel's counters. */
#pragma once

#include "model/cpu_list.h"
#include "model/facts.h"

struct host_counters;

/* Cheap. `pid` names the network namespace whose packets count; 0 is ours. Never NULL: what cannot
 * be read is left out. */
struct host_counters *host_counters_read(int pid);
void host_counters_free(struct host_counters *counters);

/* Sets the profile's facts, as model/host_facts.h spells them. `cpus` are those that were sampled;
 * NULL or an empty list is all. */
void host_describe(const struct host_counters *before, const struct host_counters *after,
                   const struct cpu_list *cpus, struct facts *facts);

/* The `busy_ns` of struct host_usage, between two readings; 0 if /proc/stat could not be read. */
uint64_t host_busy_ns(const struct host_counters *before, const struct host_counters *after,
                      const struct cpu_list *cpus);

/* What some CPUs did over a stretch of time, summed over them. */
struct host_usage {
    uint64_t elapsed_ns;
    /* All but idle time, to 10 ms for each CPU. A tickless kernel times its idle spells exactly,
     * whereas the other columns of /proc/stat come from a few hundred ticks a second. */
    uint64_t busy_ns;
    uint64_t steal_ns; /* that the hypervisor took, from busy time or while waking the CPU */
    uint64_t interrupts;
    uint64_t softirqs;
    uint64_t context_switches;
    bool knows_context_switches; /* counting them on some CPUs only needs CAP_PERFMON */
};

struct host_meter;

/* NULL or an empty list is all CPUs. */
struct host_meter *host_meter_start(const struct cpu_list *cpus) NEVER_NULL;
/* Frees the meter. Fails if /proc/stat lacks one of the CPUs. */
bool host_meter_finish(struct host_meter *meter, struct host_usage *usage, struct error *err);
