#include "analyzer/softirq/measure.h"

#include "analyzer/query/aggregate.h"
#include "analyzer/query/selection.h"
#include "analyzer/softirq/accounting_gap.h"
#include "analyzer/softirq/traffic.h"
#include "analyzer/softirq/vectors.h"
#include "model/base/pair_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A callee of net_rx_action that is not named like a poll gets a line only from this fraction of
 * NET_RX's samples. */
#define SMALLEST_CALLEE 0.02

/* The samples and counters of one CPU, or of all together. */
struct cpu_totals {
    int cpu;
    size_t cpu_count;
    bool has_counters;
    struct cpu_counters counters;
    struct count whole;
    uint64_t busy_weight; /* without that of the idle loop */
    struct count softirqs;
    struct count vectors[NO_VECTOR + 1]; /* the last: in a softirq, but in no handler */
    struct count *polls;
};

struct cpu_table {
    ARRAY(struct cpu_totals) cpus; /* all CPUs together are first */
    struct pair_set positions;
    size_t poll_count;
};

static struct cpu_totals *totals_of(struct cpu_table *table, int cpu)
{
    uint32_t position = pair_set_add(&table->positions, (uint64_t)cpu, 0);
    if (position == table->cpus.count) {
        ARRAY_PUSH(table->cpus, {.cpu = cpu,
                                 .cpu_count = 1,
                                 .polls = memory_new(table->poll_count, sizeof(struct count))});
    }
    return &table->cpus.items[position];
}

static void add_row(struct cpu_totals *totals, struct softirq_context context, struct count count,
                    bool idle)
{
    count_add(&totals->whole, count);
    totals->busy_weight += idle ? 0 : count.weight;
    if (context.in_softirq) {
        count_add(&totals->softirqs, count);
    }
    if (context.vector != NO_VECTOR || (context.in_softirq && context.poll == NO_POLL)) {
        count_add(&totals->vectors[context.vector], count);
    }
    if (context.poll != NO_POLL) {
        count_add(&totals->polls[context.poll], count);
    }
}

static void add_counters(struct cpu_totals *totals, const struct cpu_counters *counters)
{
    totals->has_counters = true;
    for (int i = 0; i < CPU_COUNTERS; i++) {
        totals->counters.values[i] += counters->values[i];
    }
}

static int by_cpu(const void *first, const void *second)
{
    int one = ((const struct cpu_totals *)first)->cpu;
    int other = ((const struct cpu_totals *)second)->cpu;
    return (one > other) - (one < other);
}

/* Of a process's profile, only the CPUs on which it ran are kept. */
static struct cpu_table sum_by_cpu(const struct profile *profile,
                                   const struct softirq_stacks *stacks)
{
    struct cpu_table table = {.poll_count = stacks->polls.strings.count};
    totals_of(&table, NO_CPU);
    bool *idle = selection_idle(profile);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        bool is_idle = idle && idle[row->stack];
        add_row(&table.cpus.items[0], stacks->contexts[row->stack], count_of_row(profile, i),
                is_idle);
        if (row->cpu >= 0) {
            add_row(totals_of(&table, row->cpu), stacks->contexts[row->stack],
                    count_of_row(profile, i), is_idle);
        }
    }
    free(idle);
    for (size_t i = 0; i < profile->facts.count; i++) {
        struct cpu_counters counters;
        uint32_t position = 0;
        if (cpu_counters_load(&counters, &profile->facts.items[i]) &&
            (profile->origin.whole_cpus > 0 ||
             pair_set_find(&table.positions, (uint64_t)counters.cpu, 0, &position))) {
            add_counters(totals_of(&table, counters.cpu), &counters);
            add_counters(&table.cpus.items[0], &counters);
        }
    }
    table.cpus.items[0].cpu_count = table.cpus.count - 1;
    qsort(table.cpus.items, table.cpus.count, sizeof(struct cpu_totals), by_cpu);
    pair_set_release(&table.positions);
    return table;
}

/* The time that one unit of weight stands for, or NAN. For cycles it is the busy time divided by
 * the busy weight: they stop while a CPU sleeps, but not while its idle loop polls. */
static double weight_ns(const struct profile *profile, const struct cpu_totals *totals)
{
    const struct origin *origin = &profile->origin;
    const struct event *event = profile_event(profile);
    /* Lost samples are taken to be like the rest. A filtered profile has no counters, and gets no
     * such allowance, since its lost count is that of the whole recording. */
    double with_lost =
        totals->has_counters && profile_total(profile).samples > 0
            ? 1 + (double)profile->quality.lost / (double)profile_total(profile).samples
            : 1;
    if (event->unit.kind == UNIT_NANOSECONDS) {
        return with_lost;
    }
    if (event_is_clock(event) && event->unit.kind == UNIT_SAMPLES) {
        return event->frequency > 0 ? with_lost * 1e9 / event->frequency : NAN;
    }
    if (event->kind != EVENT_CYCLES || !totals->has_counters) {
        return NAN;
    }
    if (origin->whole_cpus == 0) {
        return origin->cpu_time_ns > 0
                   ? (double)origin->cpu_time_ns / (double)profile_total(profile).weight
                   : NAN;
    }
    const uint64_t *values = totals->counters.values;
    double idle_ns = (double)(values[COUNTER_IDLE] + values[COUNTER_IOWAIT]) * 1e7;
    double busy_ns = fmax(0, (double)origin->duration_ns * (double)totals->cpu_count - idle_ns);
    return totals->busy_weight > 0 ? busy_ns / (double)totals->busy_weight : 0;
}

static struct softirq_line make_line(const struct softirq_breakdown *breakdown,
                                     const struct profile *profile, const struct cpu_totals *totals,
                                     struct count count)
{
    double elapsed_ns = (double)profile->origin.duration_ns * (double)totals->cpu_count;
    double time_ns =
        breakdown->unavailable ? NAN : (double)count.weight * weight_ns(profile, totals);
    return (struct softirq_line){
        .cpu = totals->cpu,
        .vector = "",
        .function = "",
        .samples = count.samples,
        .share = breakdown->unavailable ? NAN : 100 * count_proportion(count, totals->whole),
        .time_ns = time_ns,
        .time_share = elapsed_ns > 0 ? 100 * time_ns / elapsed_ns : NAN,
        .stat_share = NAN,
        .runs = NAN,
        .packets = NAN,
        .packet_ns = NAN,
    };
}

static int by_falling_share(const void *first, const void *second)
{
    const struct softirq_line *one = first;
    const struct softirq_line *other = second;
    int order = (one->share < other->share) - (one->share > other->share);
    return order != 0 ? order : strcmp(one->function, other->function);
}

static void add_polls(struct softirq_breakdown *breakdown, const struct profile *profile,
                      const struct cpu_totals *totals)
{
    size_t first = breakdown->lines.count;
    for (size_t i = 0; i < breakdown->polls.strings.count; i++) {
        struct count count = totals->polls[i];
        const char *name = breakdown->polls.strings.items[i].bytes;
        if (count.samples > 0 &&
            (softirq_is_poll(name) ||
             count_proportion(count, totals->vectors[SOFTIRQ_NET_RX]) >= SMALLEST_CALLEE)) {
            struct softirq_line line = make_line(breakdown, profile, totals, count);
            line.depth = DEPTH_POLL;
            line.vector = softirq_name(SOFTIRQ_NET_RX);
            line.function = name;
            ARRAY_PUSH(breakdown->lines, line);
        }
    }
    qsort(breakdown->lines.items + first, breakdown->lines.count - first,
          sizeof(struct softirq_line), by_falling_share);
}

static void add_total(struct softirq_breakdown *breakdown, const struct profile *profile,
                      const struct softirq_stacks *stacks, const struct cpu_totals *totals)
{
    double runs = 0;
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        runs += (double)totals->counters.values[COUNTER_VECTORS + vector];
    }
    struct softirq_line line = make_line(breakdown, profile, totals, totals->softirqs);
    line.function = stacks->functions[NO_VECTOR];
    uint64_t counted = cpu_counters_time(&totals->counters);
    if (counted > 0) {
        line.stat_share = 100 * (double)totals->counters.values[COUNTER_SOFTIRQ] / (double)counted;
    }
    line.runs = totals->has_counters ? runs : NAN;
    ARRAY_PUSH(breakdown->lines, line);
}

static void add_cpu_lines(struct softirq_breakdown *breakdown, const struct profile *profile,
                          const struct softirq_stacks *stacks, const struct cpu_totals *totals)
{
    add_total(breakdown, profile, stacks, totals);
    const uint64_t *values = totals->counters.values;
    for (enum softirq_vector vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        uint64_t runs = values[COUNTER_VECTORS + (int)vector];
        if (totals->vectors[vector].samples == 0 && runs == 0) {
            continue;
        }
        struct softirq_line line = make_line(breakdown, profile, totals, totals->vectors[vector]);
        line.depth = DEPTH_VECTOR;
        line.vector = softirq_name(vector);
        line.function = stacks->functions[vector];
        if (totals->has_counters) {
            line.runs = (double)runs;
            line.packets = vector == SOFTIRQ_NET_RX ? (double)values[COUNTER_PACKETS] : NAN;
        }
        /* The packet count covers the whole CPU, so time per packet needs a whole-CPU profile. */
        if (line.packets > 0 && line.samples > 0 && profile->origin.whole_cpus > 0) {
            line.packet_ns = line.time_ns / line.packets;
        }
        ARRAY_PUSH(breakdown->lines, line);
        if (vector == SOFTIRQ_NET_RX) {
            add_polls(breakdown, profile, totals);
        }
    }
    if (totals->vectors[NO_VECTOR].samples > 0) {
        struct softirq_line line =
            make_line(breakdown, profile, totals, totals->vectors[NO_VECTOR]);
        line.depth = DEPTH_VECTOR;
        line.vector = VECTOR_OTHER;
        ARRAY_PUSH(breakdown->lines, line);
    }
}

struct softirq_breakdown softirq_breakdown_measure(const struct profile *profile)
{
    struct softirq_stacks stacks = softirq_stacks_classify(profile);
    struct cpu_table table = sum_by_cpu(profile, &stacks);
    struct softirq_breakdown breakdown = {.cpu_count = table.cpus.count - 1,
                                          .unavailable = stacks.unavailable,
                                          .polls = stacks.polls};
    for (size_t i = 0; i < table.cpus.count; i++) {
        add_cpu_lines(&breakdown, profile, &stacks, &table.cpus.items[i]);
        free(table.cpus.items[i].polls);
    }
    free(table.cpus.items);
    stacks.polls = (struct string_set){0};
    softirq_stacks_release(&stacks);
    softirq_gap_explain(&breakdown, profile);
    softirq_traffic_explain(&breakdown, profile);
    return breakdown;
}

void softirq_breakdown_release(struct softirq_breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->explanations.count; i++) {
        free(breakdown->explanations.items[i]);
    }
    free(breakdown->explanations.items);
    free(breakdown->lines.items);
    string_set_release(&breakdown->polls);
}
