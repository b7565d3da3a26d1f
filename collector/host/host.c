#include "collector/host/host.h"

#include "collector/host/counters.h"
#include "collector/host/identity.h"
#include "collector/host/perf_syscall.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* USER_HZ is 100 on every architecture but Alpha. */
#define STAT_UNIT_NS UINT64_C(10000000)

struct host_meter {
    struct host_counters *before;
    struct cpu_list cpus;
    ARRAY(int) switch_counters;
};

static uint64_t increase(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static bool is_chosen(const struct cpu_list *cpus, int cpu)
{
    return !cpus || cpus->cpus.count == 0 || cpu_list_has(cpus, cpu);
}

/* The kernel's event counts are 32 bits wide and wrap, whereas a time, such as iowait, can step
 * back. Interrupts are left to interrupt_change, since their lines come and go. */
static struct cpu_counters cpu_change(const struct cpu_counters *before,
                                      const struct cpu_counters *after)
{
    struct cpu_counters change = {.cpu = after->cpu};
    for (int i = 0; i < COUNTER_TIMES; i++) {
        change.values[i] = increase(before->values[i], after->values[i]);
    }
    for (int i = COUNTER_PACKETS; i < CPU_COUNTERS; i++) {
        change.values[i] = (uint32_t)(after->values[i] - before->values[i]);
    }
    return change;
}

/* One chosen CPU that was online in both readings, and its place in each. */
struct cpu_span {
    size_t before;
    size_t after;
    struct cpu_counters change;
};

struct change {
    ARRAY(struct cpu_span) cpus;
    uint64_t *interrupts; /* for each line of the later reading */
};

/* Lines keep their order, so the search begins where the last one ended. */
static const uint32_t *find_counts(const struct host_counters *counters, const char *label,
                                   size_t *next)
{
    for (size_t i = 0; i < counters->interrupts.count; i++) {
        size_t position = (*next + i) % counters->interrupts.count;
        if (strcmp(counters->interrupts.items[position].label, label) == 0) {
            *next = position + 1;
            return counters->interrupts.items[position].counts;
        }
    }
    return NULL;
}

static uint64_t interrupt_change(struct change *change, const uint32_t *before,
                                 const uint32_t *after)
{
    uint64_t total = 0;
    for (size_t i = 0; after && i < change->cpus.count; i++) {
        struct cpu_span *cpu = &change->cpus.items[i];
        uint32_t count = after[cpu->after] - (before ? before[cpu->before] : 0);
        /* So large a step is a line that was freed and began again from 0. */
        count = count > INT32_MAX ? after[cpu->after] : count;
        cpu->change.values[COUNTER_INTERRUPTS] += count;
        total += count;
    }
    return total;
}

static struct change change_between(const struct host_counters *before,
                                    const struct host_counters *after, const struct cpu_list *cpus)
{
    struct change change = {.interrupts = memory_new(after->interrupts.count, sizeof(uint64_t))};
    for (size_t i = 0; i < after->cpus.count; i++) {
        const struct cpu_counters *later = &after->cpus.items[i];
        const struct cpu_counters *earlier = host_counters_of(before, later->cpu);
        if (earlier && is_chosen(cpus, later->cpu)) {
            ARRAY_PUSH(change.cpus,
                       {(size_t)(earlier - before->cpus.items), i, cpu_change(earlier, later)});
        }
    }
    size_t next = 0;
    for (size_t i = 0; i < after->interrupts.count; i++) {
        const struct interrupt_line *line = &after->interrupts.items[i];
        change.interrupts[i] =
            interrupt_change(&change, find_counts(before, line->label, &next), line->counts);
    }
    return change;
}

static void change_release(struct change *change)
{
    free(change->cpus.items);
    free(change->interrupts);
}

static void describe_device(const struct device_list *before, const struct device_counters *after,
                            struct facts *facts)
{
    struct device_counters earlier = {0};
    for (size_t i = 0; i < before->devices.count; i++) {
        if (strcmp(before->devices.items[i].name, after->name) == 0) {
            earlier = before->devices.items[i];
        }
    }
    struct device_counters change = *after;
    change.received = increase(earlier.received, after->received);
    change.sent = increase(earlier.sent, after->sent);
    change.dropped = increase(earlier.dropped, after->dropped);
    if (change.received || change.sent || change.dropped) {
        device_counters_store(&change, facts);
    }
}

static void describe_network(const struct host_counters *before, const struct host_counters *after,
                             struct host_files *files, struct facts *facts)
{
    if (before->network.devices.count == 0) {
        return;
    }
    struct device_list late = {0};
    const struct device_list *later = &after->network;
    if (later->devices.count == 0) {
        device_list_parse(&late, host_read_open(files, before->network_file));
        later = &late;
    }
    for (size_t i = 0; i < later->devices.count; i++) {
        describe_device(&before->network, &later->devices.items[i], facts);
    }
    free(late.devices.items);
}

void host_describe(const struct host_counters *before, const struct host_counters *after,
                   const struct cpu_list *cpus, struct facts *facts)
{
    struct host_files files = {0};
    host_identify(&files, facts);
    describe_network(before, after, &files, facts);
    host_files_release(&files);

    struct change change = change_between(before, after, cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        cpu_counters_store(&change.cpus.items[i].change, facts);
    }
    for (size_t i = 0; i < after->interrupts.count; i++) {
        const struct interrupt_line *line = &after->interrupts.items[i];
        if (change.interrupts[i] > 0) {
            char *key = string_format(FACT_INTERRUPT "%s", line->label);
            facts_format(facts, key, "%llu %s", (unsigned long long)change.interrupts[i],
                         line->description);
            free(key);
        }
    }
    if (change.cpus.count > 0) {
        facts_format(
            facts, FACT_CONTEXT_SWITCHES, "%llu",
            (unsigned long long)increase(before->context_switches, after->context_switches));
    }
    change_release(&change);
}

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
    usage->busy_ns += increase(idle_ns, usage->elapsed_ns);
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
    struct change change = change_between(before, after, cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        add_usage(&usage, change.cpus.items[i].change.values);
    }
    change_release(&change);
    return usage.busy_ns;
}

bool host_meter_finish(struct host_meter *meter, struct host_usage *usage, struct error *err)
{
    struct host_counters *after = host_counters_read(0);
    *usage = (struct host_usage){.elapsed_ns = after->time_ns - meter->before->time_ns};
    finish_switch_counters(meter, usage);
    struct change change = change_between(meter->before, after, &meter->cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        add_usage(usage, change.cpus.items[i].change.values);
    }
    bool has_every_cpu = change.cpus.count > 0 && change.cpus.count >= meter->cpus.cpus.count;
    if (change.cpus.count == after->cpus.count) {
        usage->context_switches = after->context_switches - meter->before->context_switches;
        usage->knows_context_switches = true;
    }
    change_release(&change);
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
