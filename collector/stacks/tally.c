#include "collector/stacks/tally.h"

#include "model/frame.h"

#include <string.h>

void tally_release(struct tally *tally)
{
    raw_stacks_release(&tally->stacks);
    row_table_release(&tally->rows.table);
    runtime_notes_release(&tally->runtime_notes);
    time_log_release(&tally->log);
}

static uint64_t elapsed(const struct tally *tally, uint64_t time_ns)
{
    return time_ns > tally->start_ns ? time_ns - tally->start_ns : 0;
}

static struct log_entry entry_of(const struct unwound_sample *sample)
{
    return (struct log_entry){.weight = sample->weight,
                              .stack = sample->stack.number,
                              .pid = sample->pid,
                              .tid = sample->tid,
                              .cpu = sample->cpu,
                              .flags = (uint8_t)sample->flags,
                              .event = sample->event};
}

/* Only a damaged file has periods whose sum overflows. */
static void count_entry(struct tally *tally, struct log_entry entry)
{
    struct error overflow;
    struct value value = {.samples = 1, .weight = entry.weight};
    if (!log_entry_count(&entry, value, &tally->rows.table, &overflow)) {
        tally->lost += value.samples;
        return;
    }
    /* Both ends are rounded, so that a thread's waits still meet. */
    uint64_t tick_ns =
        tally->wall || entry.marks & ENTRY_WAIT ? WAIT_TICK_NS : time_log_sample_tick(entry.weight);
    uint64_t end_ns = log_entry_end(&entry) / tick_ns * tick_ns;
    entry.time_ns = entry.time_ns / tick_ns * tick_ns;
    entry.duration_ns = end_ns - entry.time_ns;
    time_log_add(&tally->log, entry, 0);
}

void tally_add_sample(struct tally *tally, const struct unwound_sample *sample)
{
    struct log_entry entry = entry_of(sample);
    struct error overflow;
    if (sample->time_ns != 0) {
        entry.time_ns = elapsed(tally, sample->time_ns);
        count_entry(tally, entry);
    } else if (!row_table_add(&tally->rows.table, log_entry_row(&entry), entry.event,
                              (struct value){1, entry.weight}, &overflow)) {
        tally->lost++;
    }
}

static bool ends_in(const struct raw_stacks *stacks, struct raw_stack stack, const char *marker)
{
    if (stack.number == 0) {
        return false;
    }
    struct raw_frame leaf = raw_stacks_leaf(stacks, stack);
    return leaf.kind == RAW_MARKER &&
           strcmp(stacks->labels.strings.items[leaf.address].bytes, marker) == 0;
}

static uint32_t with_marker(struct tally *tally, struct raw_stack stack, const char *marker)
{
    return ends_in(&tally->stacks, stack, marker)
               ? stack.number
               : raw_stacks_push_label(&tally->stacks, stack, RAW_MARKER, marker).number;
}

static uint32_t add_waker(struct tally *tally, const struct raw_waker *waker)
{
    uint32_t flags =
        (waker->interrupt ? WAKER_INTERRUPT : 0U) | (waker->outside ? WAKER_OUTSIDE : 0U);
    return waker->stack.number == 0
               ? 0
               : time_log_add_waker(&tally->log, (struct waker){waker->stack.number, waker->pid,
                                                                waker->tid, flags});
}

/* Takes the first `length_ns` off the entry, with their share of its weight. */
static struct log_entry take_first(struct log_entry *entry, uint64_t length_ns)
{
    struct log_entry first = *entry;
    first.duration_ns = length_ns;
    first.weight = (uint64_t)((unsigned __int128)entry->weight * length_ns / entry->duration_ns);
    entry->time_ns += length_ns;
    entry->duration_ns -= length_ns;
    entry->weight -= first.weight;
    return first;
}

/* Wall time tells a wait's blocked part from the runnable part that follows the wake-up. */
static void count_states(struct tally *tally, const struct timed_wait *wait, struct log_entry entry)
{
    struct raw_stack stack = wait->sample.stack;
    uint64_t woken_ns = wait->woken_ns ? elapsed(tally, wait->woken_ns) : UINT64_MAX;
    if (woken_ns > entry.time_ns) {
        bool splits = woken_ns < log_entry_end(&entry);
        struct log_entry blocked = splits ? take_first(&entry, woken_ns - entry.time_ns) : entry;
        if (!ends_in(&tally->stacks, stack, MARKER_ALREADY_BLOCKED)) {
            blocked.stack = with_marker(tally, stack, MARKER_BLOCKED);
        }
        blocked.marks &= ENTRY_MARKS & ~(splits ? ENTRY_UNFINISHED : 0);
        count_entry(tally, blocked);
        if (!splits) {
            return;
        }
        entry.marks = (entry.marks & ENTRY_UNFINISHED) | ENTRY_WAIT | ENTRY_CONTINUES;
        entry.waker = 0;
    }
    entry.stack = with_marker(tally, stack, MARKER_RUNNABLE);
    count_entry(tally, entry);
}

void tally_add_wait(struct tally *tally, const struct timed_wait *wait)
{
    const struct unwound_sample *sample = &wait->sample;
    uint64_t end_ns = wait->end_ns ? wait->end_ns : sample->time_ns + sample->weight;
    if (end_ns <= sample->time_ns || end_ns <= tally->start_ns) {
        return;
    }
    struct log_entry entry = entry_of(sample);
    entry.duration_ns = end_ns - sample->time_ns;
    entry.marks = ENTRY_WAIT | (wait->unfinished ? ENTRY_UNFINISHED : 0);
    if (sample->time_ns < tally->start_ns) {
        take_first(&entry, tally->start_ns - sample->time_ns);
    }
    if (sample->time_ns < tally->start_ns || wait->began_earlier) {
        entry.marks |= ENTRY_BEGAN_EARLIER;
    }
    entry.time_ns = elapsed(tally, sample->time_ns);
    entry.waker = add_waker(tally, &wait->waker);
    if (wait->preempted || ends_in(&tally->stacks, sample->stack, MARKER_PREEMPTED)) {
        entry.stack = with_marker(tally, sample->stack, MARKER_PREEMPTED);
    } else if (tally->wall) {
        count_states(tally, wait, entry);
        return;
    }
    count_entry(tally, entry);
}

bool tally_is_empty(const struct tally *tally)
{
    return tally->rows.table.count == 0;
}
