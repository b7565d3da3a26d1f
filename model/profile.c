#include "model/profile.h"

#include "model/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct profile *profile_new(void)
{
    struct profile *profile = memory_new(1, sizeof *profile);
    profile->origin = (struct origin){.title = ""};
    profile->events[profile->event_count++] = event_unknown();
    profile_intern_string(profile, "");
    ARRAY_PUSH(profile->stacks, {STACK_EMPTY, UINT32_MAX});
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile) {
        return;
    }
    facts_release(&profile->facts);
    free(profile->notes.items);
    string_set_release(&profile->strings);
    free(profile->frames.items);
    free(profile->first_frames.items);
    free(profile->stacks.items);
    row_table_release(&profile->rows);
    time_log_release(&profile->log);
    free(profile->lines.items);
    hash_index_release(&profile->frame_index);
    hash_index_release(&profile->stack_index);
    free(profile);
}

uint32_t profile_intern(struct profile *profile, const char *bytes, size_t length)
{
    return string_set_add(&profile->strings, bytes, length);
}

uint32_t profile_intern_string(struct profile *profile, const char *string)
{
    return profile_intern(profile, string, strlen(string));
}

const char *profile_keep(struct profile *profile, const char *string)
{
    return profile_string(profile, profile_intern_string(profile, string));
}

static bool same_frame(const struct frame *one, const struct frame *other)
{
    return one->name == other->name && one->module == other->module && one->file == other->file &&
           one->line == other->line && one->kind == other->kind && one->inlined == other->inlined &&
           one->address == other->address && one->build_id == other->build_id;
}

uint32_t profile_frame(struct profile *profile, struct frame frame)
{
    while (profile->first_frames.count <= frame.name) {
        ARRAY_PUSH(profile->first_frames, 0);
    }
    uint32_t *first = &profile->first_frames.items[frame.name];
    if (*first == 0) {
        ARRAY_PUSH(profile->frames, frame);
        *first = (uint32_t)profile->frames.count;
    }
    if (same_frame(&profile->frames.items[*first - 1], &frame)) {
        return *first - 1;
    }
    uint64_t hash = hash_pair(hash_join(frame.name, frame.module),
                              hash_join(frame.file, frame.line) ^ frame.address);
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&profile->frame_index, &probe, &id);) {
        if (same_frame(&profile->frames.items[id], &frame)) {
            return id;
        }
    }
    hash_index_add(&profile->frame_index, hash, profile->frames.count);
    ARRAY_PUSH(profile->frames, frame);
    return (uint32_t)profile->frames.count - 1;
}

uint32_t profile_named_frame(struct profile *profile, const char *name, enum frame_kind kind)
{
    struct frame frame = {.name = profile_intern_string(profile, name), .kind = kind};
    return profile_frame(profile, frame);
}

size_t profile_first_alike(const struct profile *profile, size_t frame)
{
    const struct frame *frames = profile->frames.items;
    size_t first = profile->first_frames.items[frames[frame].name] - 1;
    bool alike =
        frames[first].module == frames[frame].module && frames[first].kind == frames[frame].kind;
    return alike ? first : frame;
}

uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    /* A new stack is most often extended at once. Such a child stands right after its parent, and
     * is found there: it costs neither room in the index nor a cache miss. */
    if (parent + 1 == profile->stacks.count) {
        ARRAY_PUSH(profile->stacks, {parent, frame});
    }
    const struct stack *next = &profile->stacks.items[parent + 1];
    if (next->parent == parent && next->frame == frame) {
        return parent + 1;
    }
    uint64_t hash = hash_pair(parent, frame);
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&profile->stack_index, &probe, &id);) {
        const struct stack *stack = &profile->stacks.items[id];
        if (stack->parent == parent && stack->frame == frame) {
            return id;
        }
    }
    hash_index_add(&profile->stack_index, hash, profile->stacks.count);
    ARRAY_PUSH(profile->stacks, {parent, frame});
    return (uint32_t)profile->stacks.count - 1;
}

bool profile_check_size(const struct profile *profile, struct error *err)
{
    if (profile->stacks.count - 1 <= PROFILE_STACK_LIMIT) {
        return true;
    }
    error_set(err, "the distinct stacks have more than the limit of %s frames in all",
              grouped(PROFILE_STACK_LIMIT).digits);
    return error_remedy(err, "Use a shorter recording or fewer inputs, or cut the stacks shorter.");
}

struct value profile_flagged(const struct profile *profile, enum row_flag flag)
{
    struct value flagged = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (profile->rows.items[i].flags & flag) {
            value_add(&flagged, profile_value(profile, i));
        }
    }
    return flagged;
}

void profile_set_event(struct profile *profile, size_t number, struct event event)
{
    event.name = profile_keep(profile, event.name);
    event.unit.name = profile_keep(profile, event.unit.name);
    profile->events[number] = event;
    profile->event_count += number == profile->event_count;
}

void profile_count_event(struct profile *profile, size_t number)
{
    struct event event = profile->events[0];
    profile->events[0] = profile->events[number];
    profile->events[number] = event;
    struct event_column column = profile->rows.columns[0];
    profile->rows.columns[0] = profile->rows.columns[number];
    profile->rows.columns[number] = column;
    time_log_swap_events(&profile->log, 0, number);
}

void profile_weigh_by_samples(struct profile *profile)
{
    for (size_t event = 0; event < profile->event_count; event++) {
        struct event_column *column = &profile->rows.columns[event];
        for (size_t i = 0; i < column->values.count; i++) {
            column->values.items[i].weight = column->values.items[i].samples;
        }
        column->total.weight = column->total.samples;
        profile->events[event].unit = unit_named("samples");
    }
}

void profile_note(struct profile *profile, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *sentence = string_format_list(format, values);
    va_end(values);
    const char *note = profile_keep(profile, sentence);
    free(sentence);
    for (size_t i = 0; i < profile->notes.count; i++) {
        if (profile->notes.items[i] == note) {
            return;
        }
    }
    ARRAY_PUSH(profile->notes, note);
}

bool profile_has_note(const struct profile *profile, const char *note)
{
    for (size_t i = 0; i < profile->notes.count; i++) {
        if (strcmp(profile->notes.items[i], note) == 0) {
            return true;
        }
    }
    return false;
}
