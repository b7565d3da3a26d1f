#include "collector/coverage/time_meter.h"

#include "collector/host/clock.h"
#include "collector/host/counter_change.h"

/* What a process uses after the last reading before it vanishes may go uncounted. */
static const uint64_t SHORTEST_PAUSE_NS = 50 * MILLISECOND_NS;
static const uint64_t STEADY_PAUSE_NS = 2 * SECOND_NS;
static const uint64_t GLANCING_PAUSE_NS = 10 * SECOND_NS;
/* Sampling whole CPUs costs other processes too, so this much of short threads is let go. */
static const uint64_t TOLERATED_NS = 16 * MILLISECOND_NS;

enum {
    PAUSE_TO_COST = 500, /* so that a large family costs us at most 0.2% of a CPU */
    FEWEST_EXITS = 8,
};

void time_meter_start(struct time_meter *time_meter, struct target *target)
{
    time_meter->target = target;
    time_meter->next_ns = clock_now_ns() + SHORTEST_PAUSE_NS;
    if (target_is_processes(target) && target->has_procfs) {
        cpu_ledger_start(&time_meter->ledger, &target->pids);
    }
}

void time_meter_release(struct time_meter *time_meter)
{
    cpu_ledger_release(&time_meter->ledger);
}

static void list_sampled_processes(struct time_meter *time_meter)
{
    const struct target_threads *threads = &time_meter->target->threads;
    time_meter->live_threads = 0;
    time_meter->forks = time_meter->target->forks;
    time_meter->exits = time_meter->target->exits;
    for (size_t i = 0; i < threads->list.count; i++) {
        if (target_thread_is_live(&threads->list.items[i])) {
            time_meter->live_threads++;
            if (time_meter->target->has_procfs) {
                cpu_ledger_add_sampled(&time_meter->ledger, threads->list.items[i].pid);
            }
        }
    }
}

/* On whole CPUs, a process whose fork record was lost would pass for an outsider for ever. */
static void adopt_unreported(const struct time_meter *time_meter)
{
    for (size_t i = 0; i < time_meter->ledger.entries.count; i++) {
        const struct ledger_entry *entry = &time_meter->ledger.entries.items[i];
        if (entry->column == LEDGER_SAMPLED && !entry->latest.exiting) {
            target_threads_add(&time_meter->target->threads, entry->pid, entry->pid);
        }
    }
}

static bool has_unsampled(const struct cpu_ledger *ledger)
{
    for (size_t i = 0; i < ledger->entries.count; i++) {
        if (ledger->entries.items[i].column != LEDGER_SAMPLED) {
            return true;
        }
    }
    return false;
}

static void read_ledger(struct time_meter *time_meter)
{
    uint64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    list_sampled_processes(time_meter);
    cpu_ledger_read(&time_meter->ledger);
    if (!time_meter->target->by_thread && time_meter->lost_records > 0) {
        adopt_unreported(time_meter);
    }
    uint64_t least = PAUSE_TO_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    time_meter->pause_ns = least > SHORTEST_PAUSE_NS ? least : SHORTEST_PAUSE_NS;
    time_meter->read_ns = clock_now_ns();
    time_meter->next_ns = time_meter->read_ns + time_meter->pause_ns;
    time_meter->has_unsampled = has_unsampled(&time_meter->ledger);
    time_meter->known_losses = time_meter->lost_records;
}

/* Whether the ledger's processes are known to be those of the last reading. */
static bool is_steady(const struct time_meter *time_meter)
{
    const struct target *target = time_meter->target;
    return time_meter->read_ns > 0 && !time_meter->has_unsampled &&
           target->forks == time_meter->forks && target->exits == time_meter->exits &&
           time_meter->lost_records == time_meter->known_losses &&
           !time_meter_sees_crowd(time_meter);
}

void time_meter_keep_up(struct time_meter *time_meter, uint64_t now_ns)
{
    const struct target *target = time_meter->target;
    if (!target_is_processes(target) || now_ns < time_meter->next_ns) {
        return;
    }
    /* Samples of one mode need that mode's time, which a glance lacks. A few steady threads are
     * timed well enough by their own events, but on whole CPUs only the ledger is exact. */
    const struct perf_event_attr *attr = &target->events->sampled->items[0].attr;
    bool glances = !attr->exclude_kernel && !attr->exclude_user;
    uint64_t steady_ns = glances ? GLANCING_PAUSE_NS : target->by_thread ? STEADY_PAUSE_NS : 0;
    if (!is_steady(time_meter) || now_ns >= time_meter->read_ns + steady_ns) {
        read_ledger(time_meter);
    } else if (glances) {
        cpu_ledger_glance(&time_meter->ledger);
        time_meter->next_ns = now_ns + time_meter->pause_ns;
    }
}

void time_meter_deny(struct time_meter *time_meter, const struct id_list *pids)
{
    if (pids->ids.count > 0) {
        read_ledger(time_meter);
        time_meter->has_unsampled = true;
    }
    for (size_t i = 0; i < pids->ids.count; i++) {
        cpu_ledger_mark_privileged(&time_meter->ledger, pids->ids.items[i]);
    }
}

void time_meter_skip(struct time_meter *time_meter)
{
    read_ledger(time_meter);
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        time_meter->ledger.used[column] = (struct cpu_time){0};
    }
}

void time_meter_read_all(struct time_meter *time_meter)
{
    read_ledger(time_meter);
    time_meter->totals = event_set_totals(time_meter->target->events);
}

static enum sampling_mode mode_of(const struct target *target)
{
    if (target_is_processes(target)) {
        return target->by_thread ? SAMPLING_THREADS : SAMPLING_FILTERED_CPUS;
    }
    return target->kind == TARGET_CGROUP ? SAMPLING_CGROUP : SAMPLING_WHOLE_CPUS;
}

/* A thread that has two attachments is counted and timed by both. */
static struct event_total without_duplicates(struct event_total total, uint64_t duplicate_weight)
{
    uint64_t count = counter_increase(duplicate_weight, total.count);
    double once = total.count > 0 ? (double)count / (double)total.count : 1;
    return (struct event_total){count, (uint64_t)(once * (double)total.running_ns)};
}

static struct time_account since_start(const struct time_meter *time_meter)
{
    const struct target *target = time_meter->target;
    const struct cpu_rings *cpu_rings = target->events->cpu_rings;
    const struct event_set_totals *totals = &time_meter->totals;
    struct time_account account = {
        .mode = mode_of(target),
        .cpus = cpu_rings->sampled.cpus.count,
        /* The kernel reports a loss with the next record that fits, so the rings miss the last
         * loss. The events' own counts have it, from Linux 6.0. */
        .lost_records =
            totals->lost > time_meter->lost_records ? totals->lost : time_meter->lost_records,
        .live_threads = time_meter->live_threads,
        .exits = target->exits_by_thread,
        .regained = time_meter->regained,
    };
    for (size_t i = 0; i < EVENT_LIMIT; i++) {
        account.events[i] = without_duplicates(totals->events[i], target->duplicate_weights[i]);
    }
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        account.used[column] = time_meter->ledger.used[column];
    }
    /* With --children, the only ones that we left out are those that we may not sample. */
    if (target->with_children) {
        account.used[LEDGER_PRIVILEGED].total += account.used[LEDGER_EARLIER].total;
        account.used[LEDGER_PRIVILEGED].user += account.used[LEDGER_EARLIER].user;
        account.used[LEDGER_EARLIER] = (struct cpu_time){0};
    }
    /* The ledger cannot tell on which CPUs the time was spent. */
    if (account.cpus < cpu_rings->count) {
        account.used[LEDGER_SAMPLED] = (struct cpu_time){0};
    }
    return account;
}

struct time_account time_meter_cut(struct time_meter *time_meter)
{
    struct time_account before = time_meter->at_cut;
    struct time_account account = time_meter->at_cut = since_start(time_meter);
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        account.used[column].total -= before.used[column].total;
        account.used[column].user -= before.used[column].user;
    }
    for (size_t i = 0; i < EVENT_LIMIT; i++) {
        struct event_total *total = &account.events[i];
        total->count = counter_increase(before.events[i].count, total->count);
        total->running_ns = counter_increase(before.events[i].running_ns, total->running_ns);
    }
    bool with_others = account.mode == SAMPLING_FILTERED_CPUS;
    account.running_ns = with_others ? 0 : account.events[0].running_ns;
    account.count = with_others ? 0 : account.events[0].count;
    account.lost_records -= before.lost_records;
    account.exits -= before.exits;
    account.regained -= before.regained;
    return account;
}

bool time_meter_sees_crowd(const struct time_meter *time_meter)
{
    const struct target *target = time_meter->target;
    return time_meter->live_threads + (target->forks - time_meter->forks) >=
           CROWD_OF_THREADS + (target->exits - time_meter->exits);
}

bool time_meter_misses_threads(const struct time_meter *time_meter, uint64_t samples,
                               uint64_t period_ns)
{
    /* A thread leaves half a period unsampled, on average. */
    uint64_t exits = time_meter->target->exits_by_thread - time_meter->at_cut.exits;
    if (exits >= FEWEST_EXITS && exits * period_ns / 2 >= TOLERATED_NS &&
        exits / 2 > samples / 100) {
        return true;
    }
    uint64_t used_ns = time_meter->ledger.used[LEDGER_SAMPLED].total -
                       time_meter->at_cut.used[LEDGER_SAMPLED].total;
    return time_meter_sees_crowd(time_meter) &&
           used_ns > (samples + samples / 50) * period_ns + TOLERATED_NS;
}
