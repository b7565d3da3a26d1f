#include "analyzer/write/pprof_log.h"

#include "analyzer/pprof/stored_form.h"
#include "analyzer/waits/idle.h"

#include <stdlib.h>

/* All of a row but its slice. */
static struct pair place_of(struct row row)
{
    return (struct pair){hash_join(row.stack, (uint32_t)row.tid),
                         hash_join((uint32_t)row.pid, (uint32_t)row.cpu << 8 | (uint8_t)row.flags)};
}

/* The checksum is linear in the value, so a row's pieces add up to the row's own. */
static void add_to_checksum(struct value *sum, struct row row, size_t event, struct value value)
{
    struct pair place = place_of(row);
    uint64_t factor = hash_pair(hash_pair(place.first, place.second),
                                hash_join(row.slice << 8 | (uint32_t)event, row.flags)) |
                      1;
    value_add(sum, (struct value){value.samples * factor, value.weight * factor});
}

static bool log_gives_rows(const struct profile *profile)
{
    const struct row_table *rows = &profile->rows;
    if (profile->log.entries.count == 0 || rows->slice_ns == 0) {
        return false;
    }
    struct value of_log = {0};
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        const struct log_entry *entry = &profile->log.entries.items[i];
        if (entry->marks & ENTRY_WAIT || entry->time_ns / rows->slice_ns >= SLICE_LIMIT) {
            return false;
        }
        struct row row = log_entry_row(entry);
        row.slice = (uint32_t)(entry->time_ns / rows->slice_ns);
        add_to_checksum(&of_log, row, entry->event, profile_entry_value(profile, entry));
    }
    struct value of_rows = {0};
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t event = 0; event < profile->event_count; event++) {
            add_to_checksum(&of_rows, rows->items[i], event, row_table_value(rows, i, event));
        }
    }
    return of_log.samples == of_rows.samples && of_log.weight == of_rows.weight;
}

bool pprof_log_join_slices(const struct profile *profile, struct row_table *joined)
{
    bool joins = log_gives_rows(profile);
    for (size_t i = 0; joins && i < profile->log.entries.count; i++) {
        const struct log_entry *entry = &profile->log.entries.items[i];
        struct error cannot_overflow;
        row_table_add(joined, log_entry_row(entry), entry->event,
                      profile_entry_value(profile, entry), &cannot_overflow);
    }
    return joins;
}

struct log_writer {
    const struct profile *profile;
    const struct location_table *locations;
    Pprof__TimeLog *message;
    struct idle_waits *idle;
    struct pair_set places;
    ARRAY(uint32_t) first_samples; /* by place */
    uint32_t *waker_numbers;       /* by the log's number: that in the file, or 0 */
};

static void find_first_samples(struct log_writer *writer, const uint32_t *row_order)
{
    for (uint32_t i = 0; i < writer->profile->rows.count; i++) {
        struct pair place = place_of(writer->profile->rows.items[row_order[i]]);
        if (pair_set_add(&writer->places, place.first, place.second) ==
            writer->first_samples.count) {
            ARRAY_PUSH(writer->first_samples, i);
        }
    }
}

static uint64_t common_factor(uint64_t one, uint64_t other)
{
    while (other != 0) {
        uint64_t rest = one % other;
        one = other;
        other = rest;
    }
    return one;
}

static uint64_t find_tick(const struct time_log *log)
{
    uint64_t tick_ns = SAMPLE_TICK_NS;
    for (size_t i = 0; i < log->entries.count; i++) {
        tick_ns = common_factor(log->entries.items[i].time_ns, tick_ns);
        tick_ns = common_factor(log->entries.items[i].duration_ns, tick_ns);
    }
    return tick_ns;
}

static Pprof__Waker *make_waker(const struct location_table *locations, struct waker waker)
{
    ARRAY(uint64_t) ids = {0};
    for (uint32_t at = waker.stack; at != STACK_EMPTY; at = locations->stacks[at].caller) {
        ARRAY_PUSH(ids, locations->stacks[at].location);
    }
    Pprof__Waker *message = memory_new(1, sizeof *message);
    pprof__waker__init(message);
    message->location_id = ids.items;
    message->n_location_id = ids.count;
    message->pid = waker.pid;
    message->tid = waker.tid;
    message->flags = waker.flags;
    return message;
}

static uint32_t write_waker(struct log_writer *writer, uint32_t number)
{
    Pprof__TimeLog *message = writer->message;
    if (number != 0 && writer->waker_numbers[number] == 0) {
        message->waker[message->n_waker++] =
            make_waker(writer->locations, time_log_waker(&writer->profile->log, number));
        writer->waker_numbers[number] = (uint32_t)message->n_waker;
    }
    return writer->waker_numbers[number];
}

/* A column's missing end reads as zeros, so it grows only for a number that is not 0. */
#define SET_COLUMN(message, column, room, value)                                                   \
    do {                                                                                           \
        __typeof__(*(message)->column) number = (value);                                           \
        if (number != 0) {                                                                         \
            (message)->column = (message)->column ?: memory_new(room, sizeof number);              \
            (message)->column[(message)->n_sample] = number;                                       \
            (message)->n_##column = (message)->n_sample + 1;                                       \
        }                                                                                          \
    } while (0)

static void write_entry(struct log_writer *writer, const struct log_entry *entry, uint32_t sample,
                        struct log_cursor *cursor)
{
    Pprof__TimeLog *message = writer->message;
    size_t room = writer->profile->log.entries.count;
    int64_t gap_ns = (int64_t)(entry->time_ns - cursor->end_ns);
    SET_COLUMN(message, gap, room, gap_ns / (int64_t)message->tick_ns);
    SET_COLUMN(message, duration, room, entry->duration_ns / message->tick_ns);
    SET_COLUMN(message, weight, room, (int64_t)(entry->weight - log_cursor_weight(cursor, entry)));
    /* The page then needs no rules for idling. */
    uint32_t marks =
        entry->marks | (idle_waits_has(writer->idle, entry->tid, entry->stack) ? ENTRY_IDLE : 0U);
    SET_COLUMN(message, kind, room, (uint32_t)entry->event << KIND_EVENT_SHIFT | marks);
    SET_COLUMN(message, woken_by, room, write_waker(writer, entry->waker));
    message->sample[message->n_sample++] = sample;
    log_cursor_pass(cursor, entry);
}

Pprof__TimeLog *pprof_log_make(const struct profile *profile, const uint32_t *row_order,
                               const struct location_table *locations, uint64_t slice_ns)
{
    const struct time_log *log = &profile->log;
    Pprof__TimeLog *message = memory_new(1, sizeof *message);
    pprof__time_log__init(message);
    message->tick_ns = find_tick(log);
    message->slice_ns = slice_ns;
    message->threshold = memory_new(EVENT_LIMIT, sizeof *message->threshold);
    memcpy(message->threshold, log->thresholds, sizeof log->thresholds);
    message->n_threshold = time_log_is_thinned(log) ? profile->event_count : 0;
    message->sample = memory_new(log->entries.count, sizeof *message->sample);
    message->waker = memory_new(log->wakers.count, sizeof(Pprof__Waker *));

    struct log_writer writer = {.profile = profile, .locations = locations, .message = message};
    writer.waker_numbers = memory_new(log->wakers.count + 1, sizeof *writer.waker_numbers);
    writer.idle = idle_waits_find(profile);
    find_first_samples(&writer, row_order);
    struct log_cursor cursor = {0};
    for (size_t i = 0; i < log->entries.count; i++) {
        struct pair place = place_of(log_entry_row(&log->entries.items[i]));
        uint32_t id = pair_set_add(&writer.places, place.first, place.second);
        /* A wait of under a microsecond may have left no row. */
        if (id < writer.first_samples.count) {
            write_entry(&writer, &log->entries.items[i], writer.first_samples.items[id], &cursor);
        }
    }
    idle_waits_free(writer.idle);
    pair_set_release(&writer.places);
    free(writer.first_samples.items);
    free(writer.waker_numbers);
    return message;
}
