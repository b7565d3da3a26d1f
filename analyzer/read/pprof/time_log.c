#include "analyzer/read/pprof/time_log.h"

#include "analyzer/pprof/stored_form.h"

/* Over a century, and far from overflowing when an offset or a duration is added. */
static const uint64_t LATEST_NS = UINT64_MAX / 4;

#define COLUMN(message, column, i) ((i) < (message)->n_##column ? (message)->column[i] : 0)

static bool read_times(const Pprof__TimeLog *message, size_t i, const struct log_cursor *cursor,
                       struct log_entry *entry)
{
    entry->time_ns = cursor->end_ns + (uint64_t)COLUMN(message, gap, i) * message->tick_ns;
    entry->duration_ns = COLUMN(message, duration, i) * message->tick_ns;
    entry->weight = log_cursor_weight(cursor, entry) + (uint64_t)COLUMN(message, weight, i);
    return entry->time_ns < LATEST_NS && entry->duration_ns < LATEST_NS &&
           entry->weight <= INT64_MAX && (entry->duration_ns == 0 || entry->marks & ENTRY_WAIT);
}

static bool read_entry(const Pprof__TimeLog *message, size_t i, const struct log_context *context,
                       struct log_cursor *cursor, struct profile *profile)
{
    uint32_t kind = COLUMN(message, kind, i);
    uint32_t waker = COLUMN(message, woken_by, i);
    if (message->sample[i] >= context->samples.count || waker > message->n_waker ||
        kind >> KIND_EVENT_SHIFT >= profile->event_count) {
        return false;
    }
    struct row row = context->samples.items[message->sample[i]];
    struct log_entry entry = {
        .stack = row.stack,
        .pid = row.pid,
        .tid = row.tid,
        .cpu = row.cpu,
        .flags = (uint8_t)row.flags,
        .event = (uint8_t)(kind >> KIND_EVENT_SHIFT),
        .marks = (uint8_t)(kind & (kind & ENTRY_JUDGED ? ENTRY_MARKS : ENTRY_IDLE - 1))};
    if (!read_times(message, i, cursor, &entry)) {
        return false;
    }
    if (waker != 0) {
        const Pprof__Waker *found = message->waker[waker - 1];
        entry.waker =
            time_log_add_waker(&profile->log, (struct waker){context->waker_stacks.items[waker - 1],
                                                             found->pid, found->tid, found->flags});
    }
    log_cursor_pass(cursor, &entry);
    time_log_add(&profile->log, entry, COLUMN(message, threshold, entry.event));
    return true;
}

/* Replaces the rows, which have no slices, with those that the log gives. */
static bool slice_rows(uint64_t slice_ns, struct profile *profile, struct error *err)
{
    struct row_table rows = {.slice_ns = slice_ns};
    bool counted = true;
    for (size_t i = 0; counted && i < profile->log.entries.count; i++) {
        const struct log_entry *entry = &profile->log.entries.items[i];
        counted = log_entry_count(entry, profile_entry_value(profile, entry), &rows, err);
    }
    for (size_t event = 0; counted && event < profile->event_count; event++) {
        struct value total = profile->rows.columns[event].total;
        counted = (rows.columns[event].total.samples == total.samples &&
                   rows.columns[event].total.weight == total.weight) ||
                  pprof_damaged(err, "its log of times does not add up to its samples");
    }
    row_table_release(&profile->rows);
    profile->rows = rows;
    return counted;
}

bool pprof_read_log(const Pprof__TimeLog *message, const struct log_context *context,
                    struct profile *profile, struct error *err)
{
    bool valid = message->slice_ns < LATEST_NS;
    for (size_t event = 0; event < profile->event_count; event++) {
        profile->log.thresholds[event] = COLUMN(message, threshold, event);
    }
    struct log_cursor cursor = {0};
    for (size_t i = 0; valid && i < message->n_sample; i++) {
        valid = read_entry(message, i, context, &cursor, profile);
    }
    if (!valid) {
        return pprof_damaged(err, "its log of times has a number out of range");
    }
    time_log_sort(&profile->log);
    return message->slice_ns == 0 || slice_rows(message->slice_ns, profile, err);
}
