#include "collector/host/meter.h"

#include "collector/host/counter_change.h"
#include "collector/host/perf_syscall.h"

#include <stdlib.h>
#include <unistd.h>

/* USER_HZ is 100 on every architecture but Alpha. */
#define STAT_UNIT_NS UINT64_C(10000000)

struct host_meter {
    struct host_counters *before;
    struct cpu_list cpus;
    ARRAY(int) switch_counters;
    uint64_t switches_before;
};

struct host_meter *host_meter_start(const struct cpu_list *cpus)
{
    struct host_meter *meter = memory_new(1, sizeof *meter);
    struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
    for (size_t i = 0; cpus && i < cpus->cpus.count; i++) {
        int cpu = cpus->cpus.items[i];
        ARRAY_PUSH(meter->cpus.cpus, cpu);
        ARRAY_PUSH(meter->switch_counters, perf_open(&switches, EVERY_THREAD, cpu, NO_GROUP, 0));
    }
    meter->before = host_counters_read(0);
    return meter;
}

/* False where the counters could not be opened. */
static bool lap_switch_counters(struct host_meter *meter, uint64_t *switches)
{
    uint64_t total = 0;
    for (size_t i = 0; i < meter->switch_counters.count; i++) {
        uint64_t count = 0;
        if (read(meter->switch_counters.items[i], &count, sizeof count) <= 0) {
            return false;
        }
        total += count;
    }
    *switches = total - meter->switches_before;
    meter->switches_before = total;
    return true;
}

static void add_usage(struct host_usage *usage, uint64_t elapsed_ns, const uint64_t *values)
{
    uint64_t idle_ns = (values[COUNTER_IDLE] + values[COUNTER_IOWAIT]) * STAT_UNIT_NS;
    usage->idle_ns += idle_ns;
    usage->available_ns += elapsed_ns;
    usage->busy_ns = counter_increase(usage->idle_ns, usage->available_ns);
    usage->steal_ns += values[COUNTER_STEAL] * STAT_UNIT_NS;
    usage->interrupts += values[COUNTER_INTERRUPTS];
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        usage->softirqs += values[COUNTER_VECTORS + vector];
    }
}

uint64_t host_busy_ns(const struct host_counters *before, const struct host_counters *after,
                      const struct cpu_list *cpus)
{
    struct host_usage usage = {.elapsed_ns = after->time_ns - before->time_ns};
    struct counter_change change = counter_change_between(before, after, cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        add_usage(&usage, usage.elapsed_ns, change.cpus.items[i].change.values);
    }
    counter_change_release(&change);
    return usage.busy_ns;
}

bool host_meter_lap(struct host_meter *meter, struct host_usage *usage, struct error *err)
{
    struct host_counters *after = host_counters_read(0);
    uint64_t elapsed_ns = after->time_ns - meter->before->time_ns;
    uint64_t switches = 0;
    usage->elapsed_ns += elapsed_ns;
    usage->knows_context_switches = lap_switch_counters(meter, &switches);
    struct counter_change change = counter_change_between(meter->before, after, &meter->cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        add_usage(usage, elapsed_ns, change.cpus.items[i].change.values);
    }
    bool has_every_cpu = change.cpus.count > 0 && change.cpus.count >= meter->cpus.cpus.count;
    if (change.cpus.count == after->cpus.count) {
        switches = after->context_switches - meter->before->context_switches;
        usage->knows_context_switches = true;
    }
    usage->context_switches += switches;
    counter_change_release(&change);
    host_counters_free(meter->before);
    meter->before = after;
    if (!has_every_cpu) {
        error_set(err, "/proc/stat does not list every CPU that was to be measured");
        return error_remedy(err, "Choose among those in /sys/devices/system/cpu/online.");
    }
    return true;
}

void host_meter_free(struct host_meter *meter)
{
    for (size_t i = 0; i < meter->switch_counters.count; i++) {
        if (meter->switch_counters.items[i] >= 0) {
            close(meter->switch_counters.items[i]);
        }
    }
    free(meter->switch_counters.items);
    host_counters_free(meter->before);
    cpu_list_release(&meter->cpus);
    free(meter);
}

bool host_meter_finish(struct host_meter *meter, struct host_usage *usage, struct error *err)
{
    *usage = (struct host_usage){0};
    bool measured = host_meter_lap(meter, usage, err);
    host_meter_free(meter);
    return measured;
}
