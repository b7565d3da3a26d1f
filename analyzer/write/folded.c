#include "analyzer/write/folded.h"

#include "analyzer/frame_label.h"
#include "model/pair_set.h"

#include <inttypes.h>
#include <stdlib.h>

/* Stacks that differ only in modules or source lines make one path, and so one line. */
struct paths {
    struct string_set labels;
    struct pair_set steps; /* the parent path and a label; a path is its step's number plus one */
    uint64_t *counts;      /* by path; path 0 is the empty one */
};

static uint32_t *label_frames(const struct profile *profile, struct string_set *labels)
{
    uint32_t *label_of = memory_new(profile->frames.count, sizeof *label_of);
    struct text label = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        text_truncate(&label, 0);
        frame_label_add(profile, &profile->frames.items[i], &label);
        label_of[i] = string_set_add(labels, label.bytes, label.length);
    }
    text_release(&label);
    return label_of;
}

static void gather_paths(const struct profile *profile, bool by_weight, struct paths *paths)
{
    uint32_t *label_of = label_frames(profile, &paths->labels);
    uint32_t *path_of = memory_new(profile->stacks.count, sizeof *path_of);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        path_of[i] = pair_set_add(&paths->steps, path_of[stack.parent], label_of[stack.frame]) + 1;
    }
    /* A line needs a frame. */
    uint32_t unknown = string_set_add(&paths->labels, NAME_UNKNOWN, strlen(NAME_UNKNOWN));
    path_of[STACK_EMPTY] = pair_set_add(&paths->steps, 0, unknown) + 1;

    paths->counts = memory_new(paths->steps.pairs.count + 1, sizeof *paths->counts);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        paths->counts[path_of[row->stack]] += by_weight ? row->weight : row->samples;
    }
    free(path_of);
    free(label_of);
}

/* Fills the line from its end, as a path is known from its leaf. The caller frees the bytes. */
static struct span spell_line(const struct paths *paths, uint64_t path)
{
    const struct pair *steps = paths->steps.pairs.items;
    const struct stored_string *labels = paths->labels.strings.items;
    size_t length = 0;
    for (uint64_t at = path; at != 0; at = steps[at - 1].first) {
        length += labels[steps[at - 1].second].length + 1;
    }
    size_t count_room = sizeof(struct number_text);
    char *line = memory_resize(NULL, length + count_room, 1);
    char *next = line + length;
    int count_length = snprintf(next, count_room, "%" PRIu64 "\n", paths->counts[path]);
    for (uint64_t at = path; at != 0; at = steps[at - 1].first) {
        struct stored_string label = labels[steps[at - 1].second];
        *--next = at == path ? ' ' : ';';
        next -= label.length;
        memcpy(next, label.bytes, label.length);
    }
    return (struct span){line, length + (size_t)count_length};
}

/* As `LC_ALL=C sort` does, which leaves the newline out. */
static int compare_lines(const void *first, const void *second)
{
    const struct span *one = first;
    const struct span *other = second;
    size_t shorter = one->length < other->length ? one->length : other->length;
    int order = memcmp(one->bytes, other->bytes, shorter - 1);
    return order ? order : (one->length > other->length) - (one->length < other->length);
}

void folded_write(const struct profile *profile, enum folded_count count, FILE *stream)
{
    struct paths paths = {0};
    gather_paths(profile, count == FOLDED_WEIGHT || profile->origin.off_cpu, &paths);

    ARRAY(struct span) lines = {0};
    for (size_t path = 1; path <= paths.steps.pairs.count; path++) {
        if (paths.counts[path] > 0) {
            ARRAY_PUSH(lines, spell_line(&paths, path));
        }
    }
    if (lines.count > 0) {
        qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    }
    for (size_t i = 0; i < lines.count; i++) {
        if (!ferror(stream)) {
            fwrite(lines.items[i].bytes, 1, lines.items[i].length, stream);
        }
        free((char *)lines.items[i].bytes);
    }
    free(lines.items);
    free(paths.counts);
    pair_set_release(&paths.steps);
    string_set_release(&paths.labels);
}
