#include "analyzer/transform/row_copy.h"

#include "model/base/span.h"
#include "model/thread_state.h"

#include <math.h>
#include <stdlib.h>

struct row_copier {
    struct profile *to;
    const struct profile *from;
    uint32_t *frame_of; /* by the number in `from`: that in `to` plus one, or 0 */
    uint32_t *stack_of; /* by the number in `from`; STACK_EMPTY until copied */
    ARRAY(uint32_t) pending;
};

struct row_copier *row_copier_new(struct profile *to, const struct profile *from)
{
    struct row_copier *copier = memory_new(1, sizeof *copier);
    copier->to = to;
    copier->from = from;
    copier->frame_of = memory_new(from->frames.count, sizeof *copier->frame_of);
    copier->stack_of = memory_new(from->stacks.count, sizeof *copier->stack_of);
    return copier;
}

void row_copier_free(struct row_copier *copier)
{
    if (!copier) {
        return;
    }
    free(copier->frame_of);
    free(copier->stack_of);
    free(copier->pending.items);
    free(copier);
}

static uint32_t copy_string(struct row_copier *copier, uint32_t string)
{
    struct stored_string stored = copier->from->strings.strings.items[string];
    return profile_intern(copier->to, stored.bytes, stored.length);
}

uint32_t row_copier_frame(struct row_copier *copier, uint32_t number)
{
    if (copier->frame_of[number] == 0) {
        struct frame frame = copier->from->frames.items[number];
        frame.name = copy_string(copier, frame.name);
        frame.module = copy_string(copier, frame.module);
        frame.build_id = copy_string(copier, frame.build_id);
        frame.file = copy_string(copier, frame.file);
        copier->frame_of[number] = profile_frame(copier->to, frame) + 1;
    }
    return copier->frame_of[number] - 1;
}

uint32_t row_copier_stack(struct row_copier *copier, uint32_t stack)
{
    const struct stack *stacks = copier->from->stacks.items;
    for (; stack != STACK_EMPTY && copier->stack_of[stack] == STACK_EMPTY;
         stack = stacks[stack].parent) {
        ARRAY_PUSH(copier->pending, stack);
    }
    uint32_t copy = copier->stack_of[stack];
    while (copier->pending.count > 0) {
        stack = copier->pending.items[--copier->pending.count];
        copy = profile_stack(copier->to, copy, row_copier_frame(copier, stacks[stack].frame));
        copier->stack_of[stack] = copy;
    }
    return copy;
}

static bool has_wanted_value(const struct row_copier *copier, size_t number)
{
    for (size_t event = 0; event < copier->to->event_count; event++) {
        if (!value_is_zero(row_table_value(&copier->from->rows, number, event))) {
            return true;
        }
    }
    return false;
}

bool row_copier_add(struct row_copier *copier, size_t number, uint32_t slice, struct error *err)
{
    if (!has_wanted_value(copier, number)) {
        return true;
    }
    struct row row = copier->from->rows.items[number];
    row.stack = row_copier_stack(copier, row.stack);
    row.slice = slice;
    return row_copier_add_as(copier, number, row, err);
}

bool row_copier_add_as(struct row_copier *copier, size_t number, struct row row, struct error *err)
{
    bool added = true;
    for (size_t event = 0; added && event < copier->to->event_count; event++) {
        struct value value = row_table_value(&copier->from->rows, number, event);
        if (copier->to->events[event].unit.kind == UNIT_SAMPLES) {
            value.weight = value.samples;
        }
        added = row_table_add(&copier->to->rows, row, event, value, err);
    }
    return added;
}

void row_copier_log(struct row_copier *copier, struct log_entry entry)
{
    const struct time_log *from = &copier->from->log;
    struct time_log *to = &copier->to->log;
    if (entry.event >= copier->to->event_count) {
        return;
    }
    entry.stack = row_copier_stack(copier, entry.stack);
    if (entry.waker != 0) {
        struct waker waker = time_log_waker(from, entry.waker);
        waker.stack = row_copier_stack(copier, waker.stack);
        entry.waker = time_log_add_waker(to, waker);
    }
    time_log_raise_threshold(to, entry.event, from->thresholds[entry.event]);
    time_log_add(to, entry, from->thresholds[entry.event]);
}

void row_copier_line(struct row_copier *copier, struct stack_value line)
{
    ARRAY_PUSH(copier->to->lines, {row_copier_stack(copier, line.stack), line.value});
}

/* The first event that measures CPU time, or else the counted one. */
static size_t cpu_time_event(const struct profile *profile)
{
    for (size_t i = 0; i < profile->event_count; i++) {
        if (event_is_clock(&profile->events[i]) || profile->events[i].kind == EVENT_CYCLES) {
            return i;
        }
    }
    return 0;
}

/* Wall time's waits used no CPU. */
static long double weight_on_cpu(const struct profile *profile, size_t event)
{
    if (!event_is_wall(&profile->events[event])) {
        return profile->rows.columns[event].total.weight;
    }
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (stack_state(profile, profile->rows.items[i].stack) == STATE_RUNNING) {
            weight += row_table_value(&profile->rows, i, event).weight;
        }
    }
    return weight;
}

void profile_scale_cpu_time(struct profile *part, const struct profile *whole)
{
    /* A clock's samples tell the part's time, and nothing says that what no sample saw belongs to
     * it. Other events have only their share of the whole's time to go by. */
    const struct event *counted = profile_event(whole);
    if (event_is_clock(counted) && counted->unit.kind == UNIT_NANOSECONDS) {
        part->origin.cpu_time_ns = 0;
        return;
    }
    size_t event = cpu_time_event(whole);
    long double all = weight_on_cpu(whole, event);
    long double share = all > 0 ? fminl(1, weight_on_cpu(part, event) / all) : 0;
    part->origin.cpu_time_ns = (uint64_t)(whole->origin.cpu_time_ns * share);
}

struct profile *profile_new_like(const struct profile *other)
{
    struct profile *profile = profile_new();
    profile->origin = other->origin;
    profile->origin.title = profile_keep(profile, other->origin.title);
    for (size_t i = 0; i < other->event_count; i++) {
        profile_set_event(profile, i, other->events[i]);
    }
    profile->quality = other->quality;
    profile->rows.slice_ns = other->rows.slice_ns;
    for (size_t i = 0; i < other->facts.count; i++) {
        struct fact fact = other->facts.items[i];
        if (!span_starts(span_of(fact.key), "counters.")) {
            facts_set(&profile->facts, fact.key, fact.value);
        }
    }
    for (size_t i = 0; i < other->notes.count; i++) {
        profile_note(profile, "%s", other->notes.items[i]);
    }
    return profile;
}
