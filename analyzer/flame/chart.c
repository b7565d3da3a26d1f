#include "analyzer/flame/chart.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BOXES = 200000
};

struct sequence {
    ARRAY(struct stack_value) steps;
};

/* An entry of a thinned log stands for several. Rounding the running sums keeps the total. */
static void follow_log(const struct profile *profile, struct sequence *sequence)
{
    long double samples = 0;
    long double weight = 0;
    struct value counted = {0};
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        const struct log_entry *entry = &profile->log.entries.items[i];
        if (entry->event == 0) {
            struct value own = profile_entry_value(profile, entry);
            long double multiple = time_log_multiple(&profile->log, entry);
            samples = fminl(samples + own.samples * multiple, INT64_MAX);
            weight = fminl(weight + own.weight * multiple, INT64_MAX);
            struct value value = {(uint64_t)samples - counted.samples,
                                  (uint64_t)weight - counted.weight};
            value_add(&counted, value);
            ARRAY_PUSH(sequence->steps, {entry->stack, value});
        }
    }
}

static int by_thread_and_slice(const void *left, const void *right, void *rows)
{
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    const struct row *items = rows;
    int64_t order = (int64_t)items[one].tid - items[other].tid;
    order = order ? order : (int64_t)items[one].slice - items[other].slice;
    order = order ? order : (int64_t)one - other;
    return (order > 0) - (order < 0);
}

static void follow_rows(const struct profile *profile, struct sequence *sequence)
{
    uint32_t *order = memory_new(profile->rows.count, sizeof *order);
    for (uint32_t i = 0; i < profile->rows.count; i++) {
        order[i] = i;
    }
    qsort_r(order, profile->rows.count, sizeof *order, by_thread_and_slice, profile->rows.items);
    for (size_t i = 0; i < profile->rows.count; i++) {
        ARRAY_PUSH(sequence->steps,
                   {profile->rows.items[order[i]].stack, profile_value(profile, order[i])});
    }
    free(order);
}

/* Inputs of other formats beside folded stacks leave the lines short. */
static bool has_all_lines(const struct profile *profile)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->lines.count; i++) {
        weight += profile->lines.items[i].value.weight;
    }
    return profile->lines.count > 0 && weight == profile_total(profile).weight;
}

const char *chart_caveat(const struct profile *profile)
{
    if (has_all_lines(profile)) {
        return NULL;
    }
    if (profile->log.entries.count > 0) {
        return profile->log.thresholds[0] == 0
                   ? NULL
                   : "The log of exact times was thinned out, so the chart's counts are estimates.";
    }
    return profile->rows.slice_ns > 0
               ? "The input has no exact times, so the chart's order holds only from one time "
                 "slice to the next."
               : "The input has no times, so the chart's order is not that of time.";
}

struct chart_builder {
    const struct profile *profile;
    const struct tree_source *source;
    struct tree *tree;
    uint64_t total;
    uint64_t weight;        /* of the steps so far */
    ARRAY(size_t) open;     /* by depth: the box that the last step is in */
    ARRAY(uint32_t) frames; /* of the step in hand, from the root */
};

static void list_frames(struct chart_builder *builder, uint32_t stack)
{
    builder->frames.count = 0;
    for (; stack != STACK_EMPTY; stack = builder->profile->stacks.items[stack].parent) {
        if (!builder->source->folded ||
            profile_leaf(builder->profile, stack)->kind != FRAME_INTERPRETER) {
            ARRAY_PUSH(builder->frames, builder->profile->stacks.items[stack].frame);
        }
    }
    uint32_t *frames = builder->frames.items;
    size_t count = builder->frames.count;
    for (size_t i = 0; !builder->source->reversed && i < count / 2; i++) {
        uint32_t outer = frames[count - 1 - i];
        frames[count - 1 - i] = frames[i];
        frames[i] = outer;
    }
}

/* A box that is too narrow has only narrower ones after it, so they all go. */
static void close_boxes(struct chart_builder *builder, size_t kept, double narrowest)
{
    struct tree *tree = builder->tree;
    while (builder->open.count > kept) {
        size_t number = builder->open.items[--builder->open.count];
        struct box *box = &tree->boxes.items[number];
        box->width = (double)box->sides[0].weight / (double)builder->total;
        if (number > 0 && (box->width < narrowest || box->width == 0)) {
            tree->boxes.count = number;
            tree->omitted = true;
        }
    }
}

static bool continues(const struct chart_builder *builder, size_t depth)
{
    const struct frame *frames = builder->profile->frames.items;
    const struct frame *last =
        &frames[builder->tree->boxes.items[builder->open.items[depth]].frame];
    const struct frame *next = &frames[builder->frames.items[depth - 1]];
    return last->name == next->name && (last->kind == FRAME_KERNEL) == (next->kind == FRAME_KERNEL);
}

static void add_step(struct chart_builder *builder, struct stack_value step, double narrowest)
{
    const struct profile *profile = builder->profile;
    list_frames(builder, step.stack);
    size_t shared = 1;
    while (shared < builder->open.count && shared <= builder->frames.count &&
           continues(builder, shared)) {
        shared++;
    }
    close_boxes(builder, shared, narrowest);
    for (size_t depth = shared; depth <= builder->frames.count; depth++) {
        const struct frame *frame = &profile->frames.items[builder->frames.items[depth - 1]];
        ARRAY_PUSH(builder->open, builder->tree->boxes.count);
        ARRAY_PUSH(builder->tree->boxes, {.name = profile_string(profile, frame->name),
                                          .module = profile_string(profile, frame->module),
                                          .frame = builder->frames.items[depth - 1],
                                          .kind = frame->kind,
                                          .inlined = frame->inlined,
                                          .depth = (uint32_t)depth,
                                          .start = (double)builder->weight / (double)builder->total,
                                          .weight_before = builder->weight});
    }
    enum thread_state state = stack_state(profile, step.stack);
    for (size_t depth = 0; depth < builder->open.count; depth++) {
        struct box *box = &builder->tree->boxes.items[builder->open.items[depth]];
        value_add(&box->sides[0], step.value);
        box->states.weights[state] += step.value.weight;
    }
    builder->weight += step.value.weight;
}

/* Returns false if that gives too many boxes. */
static bool lay_out(struct chart_builder *builder, const struct sequence *sequence,
                    double narrowest)
{
    struct tree *tree = builder->tree;
    tree->boxes.count = builder->open.count = builder->weight = 0;
    ARRAY_PUSH(tree->boxes, {.name = "all", .module = "", .kind = FRAME_COMMAND});
    ARRAY_PUSH(builder->open, 0);
    for (size_t i = 0; i < sequence->steps.count; i++) {
        add_step(builder, sequence->steps.items[i], narrowest);
        if (tree->boxes.count - builder->open.count > MOST_BOXES) {
            return false;
        }
    }
    close_boxes(builder, 0, narrowest);
    tree->boxes.items[0].width = 1;
    return true;
}

void chart_build(struct tree *tree, const struct tree_source *source)
{
    const struct profile *profile = source->sides[0];
    struct sequence sequence = {0};
    if (has_all_lines(profile)) {
        for (size_t i = 0; i < profile->lines.count; i++) {
            ARRAY_PUSH(sequence.steps, profile->lines.items[i]);
        }
    } else if (profile->log.entries.count > 0) {
        follow_log(profile, &sequence);
    } else {
        follow_rows(profile, &sequence);
    }
    *tree = (struct tree){0};
    struct chart_builder builder = {.profile = profile, .source = source, .tree = tree};
    for (size_t i = 0; i < sequence.steps.count; i++) {
        builder.total += sequence.steps.items[i].value.weight;
    }
    builder.total += builder.total == 0;
    double narrowest = source->narrowest;
    while (!lay_out(&builder, &sequence, narrowest)) {
        narrowest = fmax(2 * narrowest, 1e-6);
    }
    free(builder.open.items);
    free(builder.frames.items);
    free(sequence.steps.items);
}
