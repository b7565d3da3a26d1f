#include "collector/host/cpu_history.h"

#include "collector/host/clock.h"
#include "collector/host/counter_change.h"

static const enum cpu_state state_of_column[COUNTER_TIMES] = {
    [COUNTER_USER] = CPU_USER,       [COUNTER_NICE] = CPU_USER,   [COUNTER_SYSTEM] = CPU_SYSTEM,
    [COUNTER_IDLE] = CPU_IDLE,       [COUNTER_IOWAIT] = CPU_IDLE, [COUNTER_IRQ] = CPU_IRQ,
    [COUNTER_SOFTIRQ] = CPU_SOFTIRQ, [COUNTER_STEAL] = CPU_STEAL,
};

struct cpu_history cpu_history_start(const struct cpu_list *cpus, struct host_counters *reading)
{
    return (struct cpu_history){
        .cpus = cpus,
        .latest = reading,
        .start_ns = reading->time_ns,
        .step_ns = SECOND_NS,
        .due_ns = reading->time_ns + SECOND_NS,
    };
}

static void extend(struct cpu_interval *interval, const struct cpu_interval *next)
{
    interval->end_ms = next->end_ms;
    for (int state = 0; state < CPU_STATES; state++) {
        interval->times[state] += next->times[state];
    }
}

static void halve(struct cpu_history *history)
{
    struct cpu_interval *intervals = history->timeline.intervals.items;
    history->timeline.intervals.count /= 2;
    for (size_t i = 0; i < history->timeline.intervals.count; i++) {
        intervals[i] = intervals[2 * i];
        extend(&intervals[i], &intervals[2 * i + 1]);
    }
    history->step_ns *= 2;
}

static void add_interval(struct cpu_history *history, const struct cpu_interval *interval)
{
    struct cpu_timeline *timeline = &history->timeline;
    size_t count = timeline->intervals.count;
    /* A few ticks say nothing by themselves, so a sliver joins the interval before it. */
    uint64_t sliver_ms = history->step_ns / MILLISECOND_NS / 4;
    if (count > 0 && interval->end_ms < timeline->intervals.items[count - 1].end_ms + sliver_ms) {
        extend(&timeline->intervals.items[count - 1], interval);
    } else if (interval->end_ms > 0) {
        ARRAY_PUSH(timeline->intervals, *interval);
    }
    if (timeline->intervals.count == CPU_HISTORY_LIMIT) {
        halve(history);
    }
}

void cpu_history_add(struct cpu_history *history, struct host_counters *reading)
{
    uint64_t elapsed_ns = reading->time_ns - history->start_ns;
    struct cpu_interval interval = {.end_ms = elapsed_ns / MILLISECOND_NS};
    struct counter_change change = counter_change_between(history->latest, reading, history->cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        for (int column = 0; column < COUNTER_TIMES; column++) {
            interval.times[state_of_column[column]] += change.cpus.items[i].change.values[column];
        }
    }
    if (change.cpus.count > 0) {
        add_interval(history, &interval);
    }
    counter_change_release(&change);
    host_counters_free(history->latest);
    history->latest = reading;
    history->due_ns = history->start_ns + (elapsed_ns / history->step_ns + 1) * history->step_ns;
}

void cpu_history_cut(struct cpu_history *history, struct host_counters *reading,
                     struct facts *facts)
{
    cpu_history_add(history, reading);
    cpu_timeline_store(&history->timeline, facts);
    cpu_timeline_release(&history->timeline);
    *history = cpu_history_start(history->cpus, reading);
}

void cpu_history_release(struct cpu_history *history)
{
    cpu_timeline_release(&history->timeline);
    host_counters_free(history->latest);
    history->latest = NULL;
}
