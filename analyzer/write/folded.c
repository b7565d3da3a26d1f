#include "analyzer/write/folded.h"

#include "analyzer/query/aggregate.h"
#include "model/base/pair_set.h"
#include "model/frame_label.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Stacks that differ only in modules or source lines make one path, and so one line. */
struct paths {
    struct string_set labels;
    struct pair_set steps;  /* the parent path and a label; a path is its step's number plus one */
    ARRAY(uint64_t) counts; /* by path; path 0 is the empty one */
    struct text scratch;
};

/* What follows a path on some lines: "label COUNT", or the "label;" of all that go further. No
 * label holds a ";", so sorting these among siblings sorts the lines, without spelling them. */
struct branch {
    uint32_t parent;
    uint32_t path;
    uint32_t label;
    bool goes_on;
};

struct branches {
    ARRAY(struct branch) sorted; /* by parent, then bytewise */
    size_t *first;               /* by path: where its branches start, plus one; 0 without any */
};

enum edge {
    STARTS_LINE = 1,
    ENDS_LINE = 2,
};

static struct span label_of(const struct paths *paths, uint64_t label)
{
    struct stored_string stored = paths->labels.strings.items[label];
    return (struct span){stored.bytes, stored.length};
}

/* Whether a reader would take the start for padding, a comment or the mark of another format. */
static bool misleads_at_start(struct span label, unsigned edges)
{
    if (span_starts(label, "#")) {
        return (edges & ENDS_LINE) || span_starts(label, "##") ||
               (label.length > 1 && is_blank(label.bytes[1]));
    }
    return label.length > 0 &&
           ((uint8_t)*label.bytes <= ' ' || span_starts(label, "\xef\xbb\xbf") ||
            span_starts(label, "\xff\xfe") || span_starts(label, "\xfe\xff"));
}

/* The label with each byte that would be lost at these edges of a line written as \xNN. */
static uint32_t escape_edges(struct paths *paths, uint32_t label, unsigned edges)
{
    struct span rest = label_of(paths, label);
    struct text *escaped = &paths->scratch;
    text_truncate(escaped, 0);
    if (rest.length == 0 && (edges & ENDS_LINE)) {
        text_add_string(escaped, NAME_UNKNOWN);
    } else if ((edges & STARTS_LINE) && misleads_at_start(rest, edges)) {
        text_add_format(escaped, "\\x%02x", (uint8_t)*rest.bytes);
        rest = span_after(rest, 1);
    }
    if ((edges & ENDS_LINE) && rest.length > 0 && is_blank(span_end(rest)[-1])) {
        text_add(escaped, rest.bytes, rest.length - 1);
        text_add_format(escaped, "\\x%02x", (uint8_t)span_end(rest)[-1]);
    } else if (escaped->length > 0) {
        text_add(escaped, rest.bytes, rest.length);
    } else {
        return label;
    }
    return string_set_add(&paths->labels, escaped->bytes, escaped->length);
}

static uint32_t *label_frames(const struct profile *profile, struct paths *paths)
{
    uint32_t *labels = memory_new(profile->frames.count, sizeof *labels);
    for (size_t i = 0; i < profile->frames.count; i++) {
        text_truncate(&paths->scratch, 0);
        frame_label_add(profile, &profile->frames.items[i], &paths->scratch);
        labels[i] = string_set_add(&paths->labels, paths->scratch.bytes, paths->scratch.length);
    }
    return labels;
}

static uint32_t extend_path(struct paths *paths, uint32_t parent, uint32_t label, unsigned edges)
{
    label = escape_edges(paths, label, edges | (parent == 0 ? STARTS_LINE : 0));
    uint32_t path = pair_set_add(&paths->steps, parent, label) + 1;
    while (paths->counts.count <= path) {
        ARRAY_PUSH(paths->counts, 0);
    }
    return path;
}

static void gather_paths(const struct profile *profile, enum folded_count count,
                         struct paths *paths)
{
    uint64_t *own = memory_new(profile->stacks.count, sizeof *own);
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct value value = profile_value(profile, i);
        own[profile->rows.items[i].stack] += count == FOLDED_WEIGHT ? value.weight
                                             : count == FOLDED_SAMPLES
                                                 ? value.samples
                                                 : event_amount(profile_event(profile), value);
    }
    /* A line needs a frame, so the empty stack gets one without a name. */
    uint32_t nameless = extend_path(paths, 0, string_set_add(&paths->labels, "", 0), ENDS_LINE);
    paths->counts.items[nameless] = own[STACK_EMPTY];

    uint32_t *labels = label_frames(profile, paths);
    uint32_t *path_of = memory_new(profile->stacks.count, sizeof *path_of);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        path_of[i] = extend_path(paths, path_of[stack.parent], labels[stack.frame], 0);
        if (own[i] > 0) {
            uint32_t line =
                extend_path(paths, path_of[stack.parent], labels[stack.frame], ENDS_LINE);
            paths->counts.items[line] += own[i];
        }
    }
    free(path_of);
    free(labels);
    free(own);
}

static struct number_text spell_ending(const struct paths *paths, const struct branch *branch)
{
    struct number_text ending = {";"};
    if (!branch->goes_on) {
        snprintf(ending.digits, sizeof ending.digits, " %" PRIu64,
                 paths->counts.items[branch->path]);
    }
    return ending;
}

/* -1 past the end. */
static int byte_at(struct span label, const char *ending, size_t i)
{
    if (i < label.length) {
        return (uint8_t)label.bytes[i];
    }
    return ending[i - label.length] ? ending[i - label.length] : -1;
}

/* As `LC_ALL=C sort` does. */
static int compare_branches(const void *first, const void *second, void *context)
{
    const struct branch *one = first;
    const struct branch *other = second;
    if (one->parent != other->parent) {
        return one->parent < other->parent ? -1 : 1;
    }
    struct span labels[] = {label_of(context, one->label), label_of(context, other->label)};
    size_t shared = labels[0].length < labels[1].length ? labels[0].length : labels[1].length;
    int order = memcmp(labels[0].bytes, labels[1].bytes, shared);
    if (order != 0) {
        return order;
    }
    struct number_text endings[] = {spell_ending(context, one), spell_ending(context, other)};
    for (size_t i = shared;; i++) {
        int byte = byte_at(labels[0], endings[0].digits, i);
        order = byte - byte_at(labels[1], endings[1].digits, i);
        if (order != 0 || byte < 0) {
            return order;
        }
    }
}

static void sort_branches(struct paths *paths, struct branches *branches)
{
    branches->first = memory_new(paths->counts.count, sizeof *branches->first);
    for (uint32_t path = (uint32_t)paths->steps.pairs.count; path > 0; path--) {
        struct pair step = paths->steps.pairs.items[path - 1];
        struct branch branch = {(uint32_t)step.first, path, (uint32_t)step.second, false};
        if (paths->counts.items[path] > 0) {
            ARRAY_PUSH(branches->sorted, branch);
            branches->first[branch.parent] = 1;
        }
        if (branches->first[path]) {
            branch.goes_on = true;
            ARRAY_PUSH(branches->sorted, branch);
            branches->first[branch.parent] = 1;
        }
    }
    if (branches->sorted.count > 0) {
        qsort_r(branches->sorted.items, branches->sorted.count, sizeof(struct branch),
                compare_branches, paths);
    }
    for (size_t i = branches->sorted.count; i > 0; i--) {
        branches->first[branches->sorted.items[i - 1].parent] = i;
    }
}

static void write_lines(const struct paths *paths, const struct branches *branches, FILE *stream)
{
    struct visit {
        size_t branch;
        size_t prefix_length;
    };
    ARRAY(struct visit) pending = {0};
    struct text line = {0};
    if (branches->sorted.count > 0) {
        ARRAY_PUSH(pending, {0, 0});
    }
    while (pending.count > 0 && !ferror(stream)) {
        struct visit visit = pending.items[--pending.count];
        const struct branch *branch = &branches->sorted.items[visit.branch];
        if (visit.branch + 1 < branches->sorted.count && branch[1].parent == branch->parent) {
            ARRAY_PUSH(pending, {visit.branch + 1, visit.prefix_length});
        }
        struct span label = label_of(paths, branch->label);
        text_truncate(&line, visit.prefix_length);
        text_add(&line, label.bytes, label.length);
        text_add_string(&line, spell_ending(paths, branch).digits);
        if (branch->goes_on) {
            ARRAY_PUSH(pending, {branches->first[branch->path] - 1, line.length});
        } else {
            text_add_char(&line, '\n');
            fwrite(line.bytes, 1, line.length, stream);
        }
    }
    text_release(&line);
    free(pending.items);
}

void folded_write(const struct profile *profile, enum folded_count count, FILE *stream)
{
    struct paths paths = {0};
    struct branches branches = {0};
    gather_paths(profile, count, &paths);
    sort_branches(&paths, &branches);
    write_lines(&paths, &branches, stream);
    free(branches.sorted.items);
    free(branches.first);
    free(paths.counts.items);
    text_release(&paths.scratch);
    pair_set_release(&paths.steps);
    string_set_release(&paths.labels);
}

/* A function's share, in percent, counted both ways. */
struct shift {
    uint32_t name;
    enum aggregate_rule rule;
    double by_samples;
    double by_weight;
};

static double points_of(struct shift shift)
{
    return fabs(shift.by_samples - shift.by_weight);
}

static struct shift largest_shift(const struct profile *profile, enum aggregate_rule rule)
{
    size_t names = profile->strings.strings.count;
    uint32_t *keys = memory_new(profile->stacks.count, sizeof *keys);
    keys[STACK_EMPTY] = NO_KEY;
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        keys[stack] = profile_leaf(profile, stack)->name;
    }
    struct aggregate aggregate = aggregate_make(profile, keys, names, rule);
    struct count *counts = aggregate_count(&aggregate, (struct aggregate_scope){0});
    struct shift largest = {0};
    for (uint32_t name = 0; name < names; name++) {
        struct shift shift = {name, rule,
                              100 * (double)counts[name].samples / (double)counts[names].samples,
                              100 * count_proportion(counts[name], counts[names])};
        largest = points_of(shift) > points_of(largest) ? shift : largest;
    }
    free(counts);
    aggregate_release(&aggregate);
    return largest;
}

static bool weighs_samples_alike(const struct profile *profile)
{
    struct value total = profile_total(profile);
    for (size_t i = 0; total.samples > 0 && total.weight > 0 && i < profile->rows.count; i++) {
        struct value value = profile_value(profile, i);
        if (value.weight != value.samples * (total.weight / total.samples)) {
            return false;
        }
    }
    return true;
}

bool folded_distorts(const struct profile *profile, struct text *note)
{
    if (event_is_wait(profile_event(profile)) || weighs_samples_alike(profile)) {
        return false;
    }
    struct shift total = largest_shift(profile, AGGREGATE_HOLDING);
    struct shift self = largest_shift(profile, AGGREGATE_ENDING);
    struct shift shift = points_of(self) > points_of(total) ? self : total;
    if (points_of(shift) < 1) {
        return false;
    }
    text_add_format(note,
                    "Folded counts are samples, and these samples' periods vary: %s%s has %.1f%% "
                    "of the samples, but %.1f%% by period, as `report` counts. For those shares, "
                    "add --weight period.",
                    profile_string(profile, shift.name),
                    shift.rule == AGGREGATE_ENDING ? " itself" : "", shift.by_samples,
                    shift.by_weight);
    return true;
}
