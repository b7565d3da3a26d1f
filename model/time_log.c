#include "model/time_log.h"

#include <stdlib.h>
#include <string.h>

void time_log_release(struct time_log *log)
{
    free(log->entries.items);
    free(log->wakers.items);
    hash_index_release(&log->waker_index);
    *log = (struct time_log){0};
}

uint32_t time_log_add_waker(struct time_log *log, struct waker waker)
{
    uint64_t hash = hash_pair(waker.stack, (uint32_t)waker.tid);
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&log->waker_index, &probe, &id);) {
        if (memcmp(&log->wakers.items[id], &waker, sizeof waker) == 0) {
            return id + 1;
        }
    }
    hash_index_add(&log->waker_index, hash, log->wakers.count);
    ARRAY_PUSH(log->wakers, waker);
    return (uint32_t)log->wakers.count;
}

/* The weight that the entry stands for under a threshold. */
static uint64_t standing_weight(const struct log_entry *entry, uint64_t threshold)
{
    uint64_t own = entry->weight > 0 ? entry->weight : 1;
    return own > threshold ? own : threshold;
}

/* The draw is a hash, so that the same input always thins out in the same way. Keeping every nth
 * entry instead would beat against periodic work. */
static bool survives(const struct log_entry *entry, uint64_t old_threshold, uint64_t threshold)
{
    uint64_t weight = standing_weight(entry, old_threshold);
    if (threshold == 0 || weight >= threshold) {
        return true;
    }
    uint64_t identity = hash_pair(entry->time_ns, hash_join((uint32_t)entry->tid, entry->stack));
    return hash_pair(identity, threshold) % threshold < weight;
}

void time_log_raise_threshold(struct time_log *log, size_t event, uint64_t threshold)
{
    if (threshold <= log->thresholds[event]) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        if (entry->event != event || survives(entry, log->thresholds[event], threshold)) {
            log->entries.items[kept++] = *entry;
        }
    }
    log->entries.count = kept;
    log->thresholds[event] = threshold;
}

/* Doubles the threshold of the event that has most entries, or starts it at twice their least
 * weight. Returns false if it can rise no more. */
static bool thin_out(struct time_log *log)
{
    size_t counts[EVENT_LIMIT] = {0};
    uint64_t least[EVENT_LIMIT];
    size_t fullest = 0;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        uint64_t weight = standing_weight(entry, log->thresholds[entry->event]);
        if (counts[entry->event]++ == 0 || weight < least[entry->event]) {
            least[entry->event] = weight;
        }
        fullest = counts[entry->event] > counts[fullest] ? entry->event : fullest;
    }
    if (counts[fullest] == 0 || least[fullest] > INT64_MAX / 2) {
        return false;
    }
    time_log_raise_threshold(log, fullest, 2 * least[fullest]);
    return true;
}

void time_log_add(struct time_log *log, struct log_entry entry, uint64_t threshold)
{
    if (log->entries.count >= TIME_LOG_LIMIT) {
        while (log->entries.count > TIME_LOG_LIMIT - TIME_LOG_LIMIT / 8 && thin_out(log)) {
        }
    }
    if (log->entries.count < TIME_LOG_LIMIT &&
        survives(&entry, threshold, log->thresholds[entry.event])) {
        ARRAY_PUSH(log->entries, entry);
    }
}

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

static int compare_entries(const void *left, const void *right)
{
    const struct log_entry *one = left;
    const struct log_entry *other = right;
    return one->pid != other->pid           ? COMPARE(one->pid, other->pid)
           : one->tid != other->tid         ? COMPARE(one->tid, other->tid)
           : one->event != other->event     ? COMPARE(one->event, other->event)
           : one->time_ns != other->time_ns ? COMPARE(one->time_ns, other->time_ns)
                                            : COMPARE(one->duration_ns, other->duration_ns);
}

void time_log_sort(struct time_log *log)
{
    for (size_t i = 1; i < log->entries.count; i++) {
        if (compare_entries(&log->entries.items[i - 1], &log->entries.items[i]) > 0) {
            qsort(log->entries.items, log->entries.count, sizeof(struct log_entry),
                  compare_entries);
            return;
        }
    }
}

void time_log_swap_events(struct time_log *log, size_t one, size_t other)
{
    for (size_t i = 0; i < log->entries.count; i++) {
        uint8_t *event = &log->entries.items[i].event;
        *event = (uint8_t)(*event == one ? other : *event == other ? one : *event);
    }
    uint64_t threshold = log->thresholds[one];
    log->thresholds[one] = log->thresholds[other];
    log->thresholds[other] = threshold;
    time_log_sort(log);
}

bool time_log_is_thinned(const struct time_log *log)
{
    for (size_t event = 0; event < EVENT_LIMIT; event++) {
        if (log->thresholds[event] > 0) {
            return true;
        }
    }
    return false;
}

double time_log_multiple(const struct time_log *log, const struct log_entry *entry)
{
    return (double)standing_weight(entry, log->thresholds[entry->event]) /
           (double)standing_weight(entry, 0);
}

bool log_entry_count(const struct log_entry *entry, struct value value, struct row_table *rows,
                     struct error *err)
{
    struct row row = log_entry_row(entry);
    /* Any merging of slices happens now, so that their length holds for the whole wait. */
    uint32_t last = row_table_slice(rows, log_entry_end(entry) - (entry->duration_ns > 0));
    uint64_t counted = 0;
    row.slice = (uint32_t)(entry->time_ns / rows->slice_ns);
    for (; entry->duration_ns > 0 && row.slice < last; row.slice++) {
        uint64_t elapsed_ns = (row.slice + 1) * rows->slice_ns - entry->time_ns;
        uint64_t so_far =
            (uint64_t)((unsigned __int128)value.weight * elapsed_ns / entry->duration_ns);
        struct value part = {value.samples, so_far - counted};
        if (!value_is_zero(part) && !row_table_add(rows, row, entry->event, part, err)) {
            return false;
        }
        counted = so_far;
        value.samples = 0;
    }
    value.weight -= counted;
    return value_is_zero(value) || row_table_add(rows, row, entry->event, value, err);
}
