#include "collector/host/cpu_ledger.h"

#include "collector/host/clock.h"

#include <stdlib.h>

/* Looking for children takes a read for each thread. After the start, a process with more threads
 * than this has only those of its first thread looked for. */
enum {
    MOST_THREADS_ASKED = 8
};

static struct ledger_entry *find(const struct cpu_ledger *ledger, pid_t pid)
{
    uint32_t number = 0;
    return pair_set_find(&ledger->pids, (uint32_t)pid, 0, &number) ? &ledger->entries.items[number]
                                                                   : NULL;
}

static void add(struct cpu_ledger *ledger, pid_t pid, enum ledger_column column)
{
    if (pair_set_add(&ledger->pids, (uint32_t)pid, 0) == ledger->entries.count) {
        ARRAY_PUSH(ledger->entries, {.pid = pid, .column = column, .reaped_column = column});
    }
}

static void read_entry(struct ledger_entry *entry)
{
    struct process_usage usage;
    entry->is_gone =
        !procfs_usage(entry->pid, &usage) || (entry->is_read && usage.birth != entry->latest.birth);
    if (!entry->is_gone) {
        entry->latest = usage;
        entry->is_read = true;
    }
}

void cpu_ledger_start(struct cpu_ledger *ledger, const struct id_list *pids)
{
    struct id_list family = {0};
    for (size_t i = 0; i < pids->ids.count; i++) {
        ARRAY_PUSH(family.ids, pids->ids.items[i]);
    }
    procfs_add_descendants(&family);
    for (size_t i = 0; i < family.ids.count; i++) {
        add(ledger, family.ids.items[i], i < pids->ids.count ? LEDGER_SAMPLED : LEDGER_EARLIER);
    }
    id_list_release(&family);
    /* Children first: one that is reaped meanwhile must not be missing from both. */
    for (size_t i = ledger->entries.count; i-- > 0;) {
        struct ledger_entry *entry = &ledger->entries.items[i];
        read_entry(entry);
        entry->own = entry->latest.own;
        entry->reaped = entry->latest.reaped;
    }
}

void cpu_ledger_release(struct cpu_ledger *ledger)
{
    pair_set_release(&ledger->pids);
    free(ledger->entries.items);
}

void cpu_ledger_add_sampled(struct cpu_ledger *ledger, pid_t pid)
{
    add(ledger, pid, LEDGER_SAMPLED);
    struct ledger_entry *entry = find(ledger, pid);
    if (entry->column == LEDGER_EARLIER) {
        entry->column = entry->reaped_column = LEDGER_SAMPLED;
    }
}

void cpu_ledger_mark_privileged(struct cpu_ledger *ledger, pid_t pid)
{
    struct ledger_entry *entry = find(ledger, pid);
    if (entry) {
        entry->column = entry->reaped_column = LEDGER_PRIVILEGED;
    }
}

static void add_children(struct cpu_ledger *ledger, struct ledger_entry parent)
{
    struct id_list children = {0};
    if (parent.latest.threads > 1 && parent.latest.threads <= MOST_THREADS_ASKED) {
        procfs_children(parent.pid, &children);
    } else {
        procfs_children_of_thread(parent.pid, parent.pid, &children);
    }
    for (size_t i = 0; i < children.ids.count; i++) {
        add(ledger, children.ids.items[i], parent.column);
    }
    id_list_release(&children);
}

/* What has been counted of a process that is gone comes again in the reaped time of its nearest
 * living ancestor, and must not count twice. */
static void bequeath(const struct cpu_ledger *ledger, const struct ledger_entry *gone)
{
    struct ledger_entry *heir = find(ledger, gone->latest.parent);
    for (size_t steps = 0; heir && heir->is_gone && steps < ledger->entries.count; steps++) {
        heir = find(ledger, heir->latest.parent);
    }
    if (heir) {
        heir->reaped.total += gone->own.total + gone->reaped.total;
        heir->reaped.user += gone->own.user + gone->reaped.user;
        heir->reaped_column = gone->column != LEDGER_SAMPLED ? gone->column : heir->reaped_column;
    }
}

static void count_up_to(struct cpu_time now, struct cpu_time *counted, struct cpu_time *used)
{
    if (now.total > counted->total) {
        used->total += now.total - counted->total;
        counted->total = now.total;
    }
    if (now.user > counted->user) {
        used->user += now.user - counted->user;
        counted->user = now.user;
    }
}

void cpu_ledger_read(struct cpu_ledger *ledger)
{
    /* Parents first: a child that is reaped meanwhile must not be found in both. */
    for (size_t i = 0; i < ledger->entries.count; i++) {
        read_entry(&ledger->entries.items[i]);
        if (!ledger->entries.items[i].is_gone) {
            add_children(ledger, ledger->entries.items[i]);
        }
    }
    size_t count = ledger->entries.count;
    for (size_t i = 0; i < count; i++) {
        struct ledger_entry *entry = &ledger->entries.items[i];
        count_up_to(entry->latest.own, &entry->own, &ledger->used[entry->column]);
    }
    for (size_t i = 0; i < count; i++) {
        if (ledger->entries.items[i].is_gone) {
            bequeath(ledger, &ledger->entries.items[i]);
        }
    }
    pair_set_release(&ledger->pids);
    ledger->entries.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct ledger_entry entry = ledger->entries.items[i];
        if (!entry.is_gone) {
            count_up_to(entry.latest.reaped, &entry.reaped, &ledger->used[entry.reaped_column]);
            entry.reaped_column = entry.column;
            pair_set_add(&ledger->pids, (uint32_t)entry.pid, 0);
            ledger->entries.items[ledger->entries.count++] = entry;
        }
    }
}

void cpu_ledger_glance(struct cpu_ledger *ledger)
{
    for (size_t i = 0; i < ledger->entries.count; i++) {
        struct ledger_entry *entry = &ledger->entries.items[i];
        /* One that was ending may have been reaped since. */
        uint64_t total =
            entry->is_read && !entry->latest.exiting ? clock_read_ns(entry->latest.clock) : 0;
        if (total > entry->latest.own.total) {
            entry->latest.own.total = total;
        }
    }
}
