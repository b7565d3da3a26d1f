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

static void finish_switch_counters(struct host_meter *meter, struct host_usage *usage)
{
    usage->knows_context_switches = true;
    for (size_t i = 0; i < meter->switch_counters.count; i++) {
        int counter = meter->switch_counters.items[i];
        uint64_t count = 0;
        usage->knows_context_switches &= counter >= 0 && read(counter, &count, sizeof count) > 0;
        usage->context_switches += count;
        if (counter >= 0) {
            close(counter);
        }
    }
    free(meter->switch_counters.items);
}

static void add_usage(struct host_usage *usage, const uint64_t *values)
{
    uint64_t idle_ns = (values[COUNTER_IDLE] + values[COUNTER_IOWAIT]) * STAT_UNIT_NS;
    usage->busy_ns += counter_increase(idle_ns, usage->elapsed_ns);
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
        add_usage(&usage, change.cpus.items[i].change.values);
    }
    counter_change_release(&change);
    return usage.busy_ns;
}

bool host_meter_finish(struct host_meter *meter, struct host_usage *usage, struct error *err)
{
    struct host_counters *after = host_counters_read(0);
    *usage = (struct host_usage){.elapsed_ns = after->time_ns - meter->before->time_ns};
    finish_switch_counters(meter, usage);
    struct counter_change change = counter_change_between(meter->before, after, &meter->cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        add_usage(usage, change.cpus.items[i].change.values);
    }
    bool has_every_cpu = change.cpus.count > 0 && change.cpus.count >= meter->cpus.cpus.count;
    if (change.cpus.count == after->cpus.count) {
        usage->context_switches = after->context_switches - meter->before->context_switches;
        usage->knows_context_switches = true;
    }
    counter_change_release(&change);
    host_counters_free(after);
    host_counters_free(meter->before);
    cpu_list_release(&meter->cpus);
    free(meter);
    if (!has_every_cpu) {
        error_set(err, "/proc/stat does not list every CPU that was to be measured");
        return error_remedy(err, "Choose among those in /sys/devices/system/cpu/online.");
    }
    return true;
}
