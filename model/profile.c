#include "model/profile.h"

#include "model/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Doubles to whole seconds. */
static const uint64_t FIRST_SLICE_NS = 125000000;

struct profile *profile_new(void)
{
    struct profile *profile = memory_new(1, sizeof *profile);
    profile->origin = (struct origin){.title = "", .event = "", .unit = "samples"};
    profile_intern_string(profile, "");
    ARRAY_PUSH(profile->stacks, {STACK_EMPTY, UINT32_MAX});
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile) {
        return;
    }
    free(profile->facts.items);
    free(profile->notes.items);
    string_set_release(&profile->strings);
    free(profile->frames.items);
    free(profile->first_frames.items);
    free(profile->stacks.items);
    free(profile->rows.items);
    free(profile->first_rows.items);
    hash_index_release(&profile->frame_index);
    hash_index_release(&profile->stack_index);
    hash_index_release(&profile->row_index);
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

static uint64_t joined(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static bool same_frame(const struct frame *one, const struct frame *other)
{
    return one->name == other->name && one->module == other->module && one->file == other->file &&
           one->line == other->line && one->kind == other->kind && one->inlined == other->inlined;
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
    uint64_t hash = hash_pair(joined(frame.name, frame.module), joined(frame.file, frame.line));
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

void profile_list_frames(const struct profile *profile, uint32_t stack, struct frame_list *list)
{
    const struct stack *stacks = profile->stacks.items;
    size_t depth = 0;
    for (uint32_t at = stack; at != STACK_EMPTY; at = stacks[at].parent) {
        depth++;
    }
    ARRAY_RESERVE(list->frames, depth);
    list->frames.count = depth;
    for (uint32_t at = stack; at != STACK_EMPTY; at = stacks[at].parent) {
        list->frames.items[--depth] = stacks[at].frame;
    }
}

static bool same_place(const struct row *one, const struct row *other)
{
    return one->stack == other->stack && one->pid == other->pid && one->tid == other->tid &&
           one->cpu == other->cpu && one->slice == other->slice && one->flags == other->flags;
}

static uint32_t start_row(struct profile *profile, struct row row)
{
    row.samples = row.weight = 0;
    ARRAY_PUSH(profile->rows, row);
    return (uint32_t)profile->rows.count - 1;
}

static uint32_t row_at_place(struct profile *profile, const struct row *row)
{
    while (profile->first_rows.count <= row->stack) {
        ARRAY_PUSH(profile->first_rows, 0);
    }
    uint32_t *first = &profile->first_rows.items[row->stack];
    if (*first == 0) {
        *first = start_row(profile, *row) + 1;
    }
    if (same_place(&profile->rows.items[*first - 1], row)) {
        return *first - 1;
    }
    uint64_t hash =
        hash_pair(joined(row->stack, row->slice), joined((uint32_t)row->tid, (uint32_t)row->cpu));
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&profile->row_index, &probe, &id);) {
        if (same_place(&profile->rows.items[id], row)) {
            return id;
        }
    }
    hash_index_add(&profile->row_index, hash, profile->rows.count);
    return start_row(profile, *row);
}

static void accumulate(struct profile *profile, struct row row)
{
    uint32_t id = row_at_place(profile, &row);
    profile->rows.items[id].samples += row.samples;
    profile->rows.items[id].weight += row.weight;
}

/* In place: a merged row never lands beyond the one being read. */
static void merge_slices(struct profile *profile, unsigned doublings)
{
    size_t count = profile->rows.count;
    profile->rows.count = 0;
    profile->first_rows.count = 0;
    hash_index_release(&profile->row_index);
    for (size_t i = 0; i < count; i++) {
        struct row row = profile->rows.items[i];
        row.slice = (uint32_t)((uint64_t)row.slice >> doublings);
        accumulate(profile, row);
    }
    profile->slice_ns <<= doublings;
}

uint32_t profile_slice(struct profile *profile, uint64_t elapsed_ns)
{
    if (profile->slice_ns == 0) {
        profile->slice_ns = FIRST_SLICE_NS;
    }
    uint64_t slice = elapsed_ns / profile->slice_ns;
    unsigned doublings = 0;
    while (slice >> doublings >= SLICE_LIMIT) {
        doublings++;
    }
    if (doublings > 0) {
        merge_slices(profile, doublings);
    }
    return (uint32_t)(slice >> doublings);
}

bool profile_add(struct profile *profile, struct row row, struct error *err)
{
    if (row.samples > INT64_MAX - profile->samples || row.weight > INT64_MAX - profile->weight) {
        error_set(err, "the counts overflow: they add up to more than %s",
                  grouped(INT64_MAX).digits);
        return error_remedy(err, "Divide the counts by a common factor, or use fewer inputs.");
    }
    profile->samples += row.samples;
    profile->weight += row.weight;
    accumulate(profile, row);
    return true;
}

void profile_weigh_by_samples(struct profile *profile)
{
    for (size_t i = 0; i < profile->rows.count; i++) {
        profile->rows.items[i].weight = profile->rows.items[i].samples;
    }
    profile->weight = profile->samples;
    profile->origin.unit = "samples";
}

uint64_t profile_flagged(const struct profile *profile, enum row_flag flag)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (profile->rows.items[i].flags & flag) {
            samples += profile->rows.items[i].samples;
        }
    }
    return samples;
}

static struct fact *find_fact(const struct profile *profile, const char *key)
{
    for (size_t i = 0; i < profile->facts.count; i++) {
        if (strcmp(profile->facts.items[i].key, key) == 0) {
            return &profile->facts.items[i];
        }
    }
    return NULL;
}

void profile_set_fact(struct profile *profile, const char *key, const char *value)
{
    struct fact *fact = find_fact(profile, key);
    if (fact) {
        fact->value = profile_keep(profile, value);
    } else {
        ARRAY_PUSH(profile->facts, {profile_keep(profile, key), profile_keep(profile, value)});
    }
}

const char *profile_fact(const struct profile *profile, const char *key)
{
    const struct fact *fact = find_fact(profile, key);
    return fact ? fact->value : NULL;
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
