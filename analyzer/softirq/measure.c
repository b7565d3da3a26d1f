#include "analyzer/softirq/measure.h"

#include "analyzer/query/aggregate.h"
#include "analyzer/softirq/accounting_gap.h"
#include "analyzer/softirq/vectors.h"
#include "model/base/pair_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of NET_RX, for what net_rx_action calls and is no poll. */
#define SMALLEST_POLL 0.02

/* One CPU, or all of them. */
struct column {
    int cpu;
    size_t cpu_count;
    bool has_counters;
    struct cpu_counters counters;
    struct count whole;
    struct count softirqs;
    struct count vectors[NO_VECTOR + 1]; /* the last is what is in a softirq, and in no handler */
    struct count *polls;
};

struct columns {
    ARRAY(struct column) columns; /* all CPUs together are first */
    struct pair_set cpus;
    size_t poll_count;
};

static struct column *column_of(struct columns *table, int cpu)
{
    uint32_t position = pair_set_add(&table->cpus, (uint64_t)cpu, 0);
    if (position == table->columns.count) {
        ARRAY_PUSH(table->columns, {.cpu = cpu,
                                    .cpu_count = 1,
                                    .polls = memory_new(table->poll_count, sizeof(struct count))});
    }
    return &table->columns.items[position];
}

static void add_row(struct column *column, struct softirq_place place, struct count count)
{
    count_add(&column->whole, count);
    if (place.in_softirq) {
        count_add(&column->softirqs, count);
    }
    if (place.vector != NO_VECTOR || (place.in_softirq && place.poll == NO_POLL)) {
        count_add(&column->vectors[place.vector], count);
    }
    if (place.poll != NO_POLL) {
        count_add(&column->polls[place.poll], count);
    }
}

static void add_counters(struct column *column, const struct cpu_counters *counters)
{
    column->has_counters = true;
    for (int i = 0; i < CPU_COUNTERS; i++) {
        column->counters.values[i] += counters->values[i];
    }
}

static int by_cpu(const void *first, const void *second)
{
    int one = ((const struct column *)first)->cpu;
    int other = ((const struct column *)second)->cpu;
    return (one > other) - (one < other);
}

/* Of a process's profile, only the CPUs on which it ran are kept. */
static struct columns fill_columns(const struct profile *profile, const struct softirq_nest *nest)
{
    struct columns table = {.poll_count = nest->polls.strings.count};
    column_of(&table, NO_CPU);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        add_row(&table.columns.items[0], nest->places[row->stack], count_of_row(profile, i));
        if (row->cpu >= 0) {
            add_row(column_of(&table, row->cpu), nest->places[row->stack],
                    count_of_row(profile, i));
        }
    }
    for (size_t i = 0; i < profile->facts.count; i++) {
        struct cpu_counters counters;
        uint32_t position = 0;
        if (cpu_counters_load(&counters, &profile->facts.items[i]) &&
            (profile->origin.whole_cpus > 0 ||
             pair_set_find(&table.cpus, (uint64_t)counters.cpu, 0, &position))) {
            add_counters(column_of(&table, counters.cpu), &counters);
            add_counters(&table.columns.items[0], &counters);
        }
    }
    table.columns.items[0].cpu_count = table.columns.count - 1;
    qsort(table.columns.items, table.columns.count, sizeof(struct column), by_cpu);
    pair_set_release(&table.cpus);
    return table;
}

/* The time that one unit of weight stands for. Cycles stop while a CPU idles, so they share out
 * the time that was busy. */
static double weight_ns(const struct profile *profile, const struct column *column)
{
    const struct origin *origin = &profile->origin;
    const struct event *event = profile_event(profile);
    /* Lost samples are taken to be like the rest. A filtered profile has no counters, and gets no
     * such allowance, since its lost count is that of the whole recording. */
    double with_lost =
        column->has_counters && profile_total(profile).samples > 0
            ? 1 + (double)profile->quality.lost / (double)profile_total(profile).samples
            : 1;
    if (event->unit.kind == UNIT_NANOSECONDS) {
        return with_lost;
    }
    if (event_is_clock(event) && event->unit.kind == UNIT_SAMPLES) {
        return event->frequency > 0 ? with_lost * 1e9 / event->frequency : NAN;
    }
    if (event->kind != EVENT_CYCLES || !column->has_counters) {
        return NAN;
    }
    if (origin->whole_cpus == 0) {
        return origin->cpu_time_ns > 0
                   ? (double)origin->cpu_time_ns / (double)profile_total(profile).weight
                   : NAN;
    }
    const uint64_t *values = column->counters.values;
    double idle_ns = (double)(values[COUNTER_IDLE] + values[COUNTER_IOWAIT]) * 1e7;
    double busy_ns = fmax(0, (double)origin->duration_ns * (double)column->cpu_count - idle_ns);
    return column->whole.weight > 0 ? busy_ns / (double)column->whole.weight : 0;
}

static struct softirq_line make_line(const struct softirq_time *time, const struct profile *profile,
                                     const struct column *column, struct count count)
{
    double elapsed_ns = (double)profile->origin.duration_ns * (double)column->cpu_count;
    double time_ns = time->unavailable ? NAN : (double)count.weight * weight_ns(profile, column);
    return (struct softirq_line){
        .cpu = column->cpu,
        .vector = "",
        .function = "",
        .samples = count.samples,
        .share = time->unavailable ? NAN : 100 * count_proportion(count, column->whole),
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

static void add_polls(struct softirq_time *time, const struct profile *profile,
                      const struct column *column)
{
    size_t first = time->lines.count;
    for (size_t i = 0; i < time->polls.strings.count; i++) {
        struct count count = column->polls[i];
        const char *name = time->polls.strings.items[i].bytes;
        if (count.samples > 0 &&
            (softirq_is_poll(name) ||
             count_proportion(count, column->vectors[SOFTIRQ_NET_RX]) >= SMALLEST_POLL)) {
            struct softirq_line line = make_line(time, profile, column, count);
            line.depth = DEPTH_POLL;
            line.vector = softirq_name(SOFTIRQ_NET_RX);
            line.function = name;
            ARRAY_PUSH(time->lines, line);
        }
    }
    qsort(time->lines.items + first, time->lines.count - first, sizeof(struct softirq_line),
          by_falling_share);
}

static void add_total(struct softirq_time *time, const struct profile *profile,
                      const struct softirq_nest *nest, const struct column *column)
{
    double runs = 0;
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        runs += (double)column->counters.values[COUNTER_VECTORS + vector];
    }
    struct softirq_line line = make_line(time, profile, column, column->softirqs);
    line.function = nest->functions[NO_VECTOR];
    uint64_t counted = cpu_counters_time(&column->counters);
    if (counted > 0) {
        line.stat_share = 100 * (double)column->counters.values[COUNTER_SOFTIRQ] / (double)counted;
    }
    line.runs = column->has_counters ? runs : NAN;
    ARRAY_PUSH(time->lines, line);
}

static void add_column(struct softirq_time *time, const struct profile *profile,
                       const struct softirq_nest *nest, const struct column *column)
{
    add_total(time, profile, nest, column);
    const uint64_t *values = column->counters.values;
    for (enum softirq_vector vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        uint64_t runs = values[COUNTER_VECTORS + (int)vector];
        if (column->vectors[vector].samples == 0 && runs == 0) {
            continue;
        }
        struct softirq_line line = make_line(time, profile, column, column->vectors[vector]);
        line.depth = DEPTH_VECTOR;
        line.vector = softirq_name(vector);
        line.function = nest->functions[vector];
        if (column->has_counters) {
            line.runs = (double)runs;
            line.packets = vector == SOFTIRQ_NET_RX ? (double)values[COUNTER_PACKETS] : NAN;
        }
        /* The packets are all of the CPU's, so the time must be too. */
        if (line.packets > 0 && line.samples > 0 && profile->origin.whole_cpus > 0) {
            line.packet_ns = line.time_ns / line.packets;
        }
        ARRAY_PUSH(time->lines, line);
        if (vector == SOFTIRQ_NET_RX) {
            add_polls(time, profile, column);
        }
    }
    if (column->vectors[NO_VECTOR].samples > 0) {
        struct softirq_line line = make_line(time, profile, column, column->vectors[NO_VECTOR]);
        line.depth = DEPTH_VECTOR;
        line.vector = VECTOR_OTHER;
        ARRAY_PUSH(time->lines, line);
    }
}

struct softirq_time softirq_time_measure(const struct profile *profile)
{
    struct softirq_nest nest = softirq_nest_make(profile);
    struct columns table = fill_columns(profile, &nest);
    struct softirq_time time = {
        .cpu_count = table.columns.count - 1, .unavailable = nest.unavailable, .polls = nest.polls};
    for (size_t i = 0; i < table.columns.count; i++) {
        add_column(&time, profile, &nest, &table.columns.items[i]);
        free(table.columns.items[i].polls);
    }
    free(table.columns.items);
    nest.polls = (struct string_set){0};
    softirq_nest_release(&nest);
    softirq_gap_explain(&time, profile);
    return time;
}

void softirq_time_release(struct softirq_time *time)
{
    for (size_t i = 0; i < time->explanations.count; i++) {
        free(time->explanations.items[i]);
    }
    free(time->explanations.items);
    free(time->lines.items);
    string_set_release(&time->polls);
}
