#include "tests/support/profile_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_string(const struct profile *profile, uint32_t string, struct text *text)
{
    struct stored_string stored = profile->strings.strings.items[string];
    for (size_t i = 0; i < stored.length; i++) {
        uint8_t byte = (uint8_t)stored.bytes[i];
        text_add_format(text, byte < ' ' || byte > '~' ? "\\x%02x" : "%c", byte);
    }
    text_add_char(text, '|');
}

static void add_stack(const struct profile *profile, uint32_t stack, struct text *text)
{
    for (uint32_t at = stack; at != STACK_EMPTY; at = profile->stacks.items[at].parent) {
        const struct frame *frame = profile_leaf(profile, at);
        add_string(profile, frame->name, text);
        add_string(profile, frame->module, text);
        add_string(profile, frame->build_id, text);
        add_string(profile, frame->file, text);
        text_add_format(text, "%u %d %d %" PRIx64 "\n", frame->line, (int)frame->kind,
                        frame->inlined, frame->address);
    }
}

static void add_log(const struct profile *profile, struct text *text)
{
    const struct time_log *log = &profile->log;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        text_add_format(text, "entry %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %d %u %u %u %g\n",
                        entry->time_ns, entry->duration_ns, entry->weight, entry->pid, entry->tid,
                        entry->cpu, entry->flags, entry->event, entry->marks,
                        time_log_multiple(log, entry));
        add_stack(profile, entry->stack, text);
        if (entry->waker != 0) {
            struct waker waker = time_log_waker(log, entry->waker);
            text_add_format(text, "waker %d %d %u\n", waker.pid, waker.tid, waker.flags);
            add_stack(profile, waker.stack, text);
        }
    }
}

static void add_row(const struct profile *profile, size_t number, struct text *text)
{
    const struct row *row = &profile->rows.items[number];
    text_add_format(text, "row %d %d %d %u %u\n", row->pid, row->tid, row->cpu, row->slice,
                    row->flags);
    for (size_t event = 0; event < profile->event_count; event++) {
        struct value value = row_table_value(&profile->rows, number, event);
        text_add_format(text, "value %" PRIu64 " %" PRIu64 "\n", value.samples, value.weight);
    }
    add_stack(profile, row->stack, text);
}

static int by_text(const void *one, const void *other)
{
    return strcmp(text_string(one), text_string(other));
}

/* Sorted, since the order of rows means nothing. */
static void add_rows(const struct profile *profile, struct text *text)
{
    struct text *rows = memory_new(profile->rows.count, sizeof *rows);
    for (size_t i = 0; i < profile->rows.count; i++) {
        add_row(profile, i, &rows[i]);
    }
    qsort(rows, profile->rows.count, sizeof *rows, by_text);
    for (size_t i = 0; i < profile->rows.count; i++) {
        text_add(text, rows[i].bytes, rows[i].length);
        text_release(&rows[i]);
    }
    free(rows);
}

void profile_text_add(const struct profile *profile, struct text *text)
{
    const struct origin *origin = &profile->origin;
    text_add_format(text, "origin %s|%u %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", origin->title,
                    origin->whole_cpus, origin->start_unix_ns, origin->duration_ns,
                    origin->cpu_time_ns);
    for (const struct event *event = profile->events;
         event < profile->events + profile->event_count; event++) {
        text_add_format(text, "event %s|%s|%s|%d %u\n", event->name, event_kind_word(event->kind),
                        event->unit.name, (int)event->unit.kind, event->frequency);
    }
    const struct quality *quality = &profile->quality;
    text_add_format(text, "quality %d %" PRIu64 " %" PRIu64 " %u %d %d\nslice %" PRIu64 "\n",
                    quality->knows_lost, quality->lost, quality->throttled, quality->known_flags,
                    (int)quality->kernel, quality->lower_bounds, profile->rows.slice_ns);
    for (size_t i = 0; i < profile->facts.count; i++) {
        struct fact fact = profile->facts.items[i];
        text_add_format(text, "fact %s|%s\n", fact.key, fact.value);
    }
    for (size_t i = 0; i < profile->notes.count; i++) {
        text_add_format(text, "note %s\n", profile->notes.items[i]);
    }
    add_rows(profile, text);
    add_log(profile, text);
}
