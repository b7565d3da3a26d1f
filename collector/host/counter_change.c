#include "collector/host/counter_change.h"

#include <stdlib.h>
#include <string.h>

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
        change.values[i] = counter_increase(before->values[i], after->values[i]);
    }
    for (int i = COUNTER_PACKETS; i < CPU_COUNTERS; i++) {
        change.values[i] = (uint32_t)(after->values[i] - before->values[i]);
    }
    return change;
}

/* Lines keep their order between readings, so each search starts after the last match. */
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

static uint64_t interrupt_change(struct counter_change *change, const uint32_t *before,
                                 const uint32_t *after)
{
    uint64_t total = 0;
    for (size_t i = 0; after && i < change->cpus.count; i++) {
        struct changed_cpu *cpu = &change->cpus.items[i];
        uint32_t count = after[cpu->after] - (before ? before[cpu->before] : 0);
        /* A step this large means that the line was freed, and counts from 0 again. */
        count = count > INT32_MAX ? after[cpu->after] : count;
        cpu->change.values[COUNTER_INTERRUPTS] += count;
        total += count;
    }
    return total;
}

struct counter_change counter_change_between(const struct host_counters *before,
                                             const struct host_counters *after,
                                             const struct cpu_list *cpus)
{
    struct counter_change change = {.interrupts =
                                        memory_new(after->interrupts.count, sizeof(uint64_t))};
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

uint64_t counter_change_sum(const struct counter_change *change, enum cpu_counter counter)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < change->cpus.count; i++) {
        sum += change->cpus.items[i].change.values[counter];
    }
    return sum;
}

void counter_change_release(struct counter_change *change)
{
    free(change->cpus.items);
    free(change->interrupts);
}
