#include "collector/time_keeper.h"

#include "collector/host/clock.h"
#include "collector/host/counter_change.h"

/* What a process uses after the last reading before it vanishes may go uncounted. */
static const uint64_t SHORTEST_PAUSE_NS = 50 * MILLISECOND_NS;
static const uint64_t STEADY_PAUSE_NS = 2 * SECOND_NS;
/* Sampling whole CPUs costs other processes too, so this much of short threads is let go. */
static const uint64_t TOLERATED_NS = 16 * MILLISECOND_NS;

enum {
    PAUSE_TO_COST = 500, /* so that a large family costs us at most 0.2% of a CPU */
    FEWEST_EXITS = 8,
};

void time_keeper_start(struct time_keeper *keeper, struct target *target)
{
    keeper->target = target;
    keeper->next_ns = clock_now_ns() + SHORTEST_PAUSE_NS;
    if (target_is_processes(target) && target->has_procfs) {
        cpu_ledger_start(&keeper->ledger, &target->pids);
    }
}

void time_keeper_release(struct time_keeper *keeper)
{
    cpu_ledger_release(&keeper->ledger);
}

static void list_sampled_processes(struct time_keeper *keeper)
{
    const struct target_threads *threads = &keeper->target->threads;
    keeper->live_threads = 0;
    keeper->forks = keeper->target->forks;
    keeper->exits = keeper->target->exits;
    for (size_t i = 0; i < threads->list.count; i++) {
        if (target_thread_is_live(&threads->list.items[i])) {
            keeper->live_threads++;
            if (keeper->target->has_procfs) {
                cpu_ledger_add_sampled(&keeper->ledger, threads->list.items[i].pid);
            }
        }
    }
}

/* On whole CPUs, a process whose fork record was lost would pass for an outsider for ever. */
static void adopt_unreported(const struct time_keeper *keeper)
{
    for (size_t i = 0; i < keeper->ledger.entries.count; i++) {
        const struct ledger_entry *entry = &keeper->ledger.entries.items[i];
        if (entry->column == LEDGER_SAMPLED && !entry->latest.exiting) {
            target_threads_add(&keeper->target->threads, entry->pid, entry->pid);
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

void time_keeper_read(struct time_keeper *keeper)
{
    uint64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    list_sampled_processes(keeper);
    cpu_ledger_read(&keeper->ledger);
    if (!keeper->target->by_thread && keeper->lost_records > 0) {
        adopt_unreported(keeper);
    }
    uint64_t least = PAUSE_TO_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    keeper->next_ns = clock_now_ns() + (least > SHORTEST_PAUSE_NS ? least : SHORTEST_PAUSE_NS);
    keeper->has_unsampled = has_unsampled(&keeper->ledger);
}

bool time_keeper_is_due(const struct time_keeper *keeper, uint64_t now_ns)
{
    /* A few steady threads are timed well enough by their own events. */
    const struct target *target = keeper->target;
    bool is_steady = target->by_thread && !keeper->has_unsampled &&
                     target->forks == keeper->forks && !time_keeper_sees_crowd(keeper);
    return target_is_processes(target) &&
           now_ns >= keeper->next_ns + (is_steady ? STEADY_PAUSE_NS : 0);
}

void time_keeper_deny(struct time_keeper *keeper, const struct id_list *pids)
{
    if (pids->ids.count > 0) {
        time_keeper_read(keeper);
        keeper->has_unsampled = true;
    }
    for (size_t i = 0; i < pids->ids.count; i++) {
        cpu_ledger_mark_privileged(&keeper->ledger, pids->ids.items[i]);
    }
}

void time_keeper_skip(struct time_keeper *keeper)
{
    time_keeper_read(keeper);
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        keeper->ledger.used[column] = (struct cpu_time){0};
    }
}

void time_keeper_read_all(struct time_keeper *keeper)
{
    time_keeper_read(keeper);
    keeper->totals = event_set_totals(keeper->target->events);
}

static enum sampling_mode mode_of(const struct target *target)
{
    if (target_is_processes(target)) {
        return target->by_thread ? SAMPLING_THREADS : SAMPLING_FILTERED_CPUS;
    }
    return target->kind == TARGET_CGROUP ? SAMPLING_CGROUP : SAMPLING_WHOLE_CPUS;
}

static struct time_account since_start(const struct time_keeper *keeper)
{
    const struct target *target = keeper->target;
    const struct cpu_rings *cpu_rings = target->events->cpu_rings;
    const struct event_set_totals *totals = &keeper->totals;
    /* A thread that has two attachments is counted and timed by both. */
    uint64_t count = counter_increase(target->duplicate_weight, totals->count);
    double once = totals->count > 0 ? (double)count / (double)totals->count : 1;
    struct time_account account = {
        .mode = mode_of(target),
        .cpus = cpu_rings->sampled.cpus.count,
        .running_ns = (uint64_t)(once * (double)totals->running_ns),
        .count = count,
        /* The kernel reports a loss with the next record that fits, so the rings miss the last
         * loss. The events' own counts have it, from Linux 6.0. */
        .lost_records = totals->lost > keeper->lost_records ? totals->lost : keeper->lost_records,
        .live_threads = keeper->live_threads,
        .exits = target->exits_by_thread,
        .regained = keeper->regained,
    };
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        account.used[column] = keeper->ledger.used[column];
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

struct time_account time_keeper_cut(struct time_keeper *keeper)
{
    struct time_account before = keeper->at_cut;
    struct time_account account = keeper->at_cut = since_start(keeper);
    for (int column = 0; column < LEDGER_COLUMNS; column++) {
        account.used[column].total -= before.used[column].total;
        account.used[column].user -= before.used[column].user;
    }
    bool with_others = account.mode == SAMPLING_FILTERED_CPUS;
    account.running_ns = with_others ? 0 : counter_increase(before.running_ns, account.running_ns);
    account.count = with_others ? 0 : counter_increase(before.count, account.count);
    account.lost_records -= before.lost_records;
    account.exits -= before.exits;
    account.regained -= before.regained;
    return account;
}

bool time_keeper_sees_crowd(const struct time_keeper *keeper)
{
    const struct target *target = keeper->target;
    return keeper->live_threads + (target->forks - keeper->forks) >=
           CROWD_OF_THREADS + (target->exits - keeper->exits);
}

bool time_keeper_misses_threads(const struct time_keeper *keeper, uint64_t samples,
                                uint64_t period_ns)
{
    /* A thread leaves half a period unsampled, on average. */
    uint64_t exits = keeper->target->exits_by_thread - keeper->at_cut.exits;
    if (exits >= FEWEST_EXITS && exits * period_ns / 2 >= TOLERATED_NS &&
        exits / 2 > samples / 100) {
        return true;
    }
    uint64_t used_ns =
        keeper->ledger.used[LEDGER_SAMPLED].total - keeper->at_cut.used[LEDGER_SAMPLED].total;
    return time_keeper_sees_crowd(keeper) &&
           used_ns > (samples + samples / 50) * period_ns + TOLERATED_NS;
}
