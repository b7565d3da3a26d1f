/* Measures how busy some CPUs were over a stretch of time. */
#pragma once

#include "collector/host/counters.h"
#include "model/cpu_list.h"

/* Summed over the CPUs. */
struct host_usage {
    uint64_t elapsed_ns;
    /* All but idle time, to 10 ms for each CPU. A tickless kernel times its idle spells exactly,
     * whereas the other columns of /proc/stat come from a few hundred ticks a second. */
    uint64_t busy_ns;
    /* Its two parts are summed apart, so that their rounding cancels over many short laps. */
    uint64_t available_ns;
    uint64_t idle_ns;
    uint64_t steal_ns; /* that the hypervisor took, from busy time or while waking the CPU */
    uint64_t interrupts;
    uint64_t softirqs;
    uint64_t context_switches;
    bool knows_context_switches; /* counting them on some CPUs only needs CAP_PERFMON */
};

struct host_meter;

/* NULL or an empty list is all CPUs. */
struct host_meter *host_meter_start(const struct cpu_list *cpus) NEVER_NULL;
/* Adds what was used since the start or the last lap. Fails if /proc/stat lacks one of the CPUs. */
bool host_meter_lap(struct host_meter *meter, struct host_usage *usage, struct error *err);
void host_meter_free(struct host_meter *meter);
/* Sets `usage` to one last lap, and frees the meter. */
bool host_meter_finish(struct host_meter *meter, struct host_usage *usage, struct error *err);

/* The `busy_ns` of struct host_usage, between two readings; 0 if /proc/stat could not be read. */
uint64_t host_busy_ns(const struct host_counters *before, const struct host_counters *after,
                      const struct cpu_list *cpus);
