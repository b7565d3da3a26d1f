#include "analyzer/flame/diff_paths.h"

#include "analyzer/flame/path_tree.h"
#include "model/base/pair_set.h"

#include <stdlib.h>
#include <string.h>

struct paths {
    const struct path_source *source;
    struct path_tree tree;
    struct string_set names;
    struct value *values[2]; /* by stack, with its callees' */
    uint32_t *nodes[2];      /* by stack */
    ARRAY(uint32_t) hosts;
};

static const char *drawn_name(const struct path_source *source, int side, uint32_t frame)
{
    const struct profile *profile = source->sides[side];
    return side == 0 ? source->before_names[frame]
                     : profile_string(profile, profile->frames.items[frame].name);
}

static struct value *sum_stacks(const struct profile *profile)
{
    struct value *values = memory_new(profile->stacks.count, sizeof *values);
    for (size_t row = 0; row < profile->rows.count; row++) {
        value_add(&values[profile->rows.items[row].stack], profile_value(profile, row));
    }
    for (size_t stack = profile->stacks.count - 1; stack > STACK_EMPTY; stack--) {
        value_add(&values[profile->stacks.items[stack].parent], values[stack]);
    }
    return values;
}

/* What a node would start as, for each frame. */
static struct path_node *describe_frames(struct paths *paths, int side)
{
    const struct profile *profile = paths->source->sides[side];
    struct path_node *nodes = memory_new(profile->frames.count, sizeof *nodes);
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const char *name = drawn_name(paths->source, side, i);
        uint32_t number = string_set_add(&paths->names, name, strlen(name));
        nodes[i] = (struct path_node){.symbol = 2 * number + (frame->kind == FRAME_KERNEL),
                                      .frame = i,
                                      .is_named = frame_is_code(frame) && name[0] != '['};
    }
    return nodes;
}

/* An interpreter's own frames may be folded away, so they have no nodes. */
static void add_nodes(struct paths *paths, int side)
{
    const struct profile *profile = paths->source->sides[side];
    struct path_node *of_frame = describe_frames(paths, side);
    uint32_t *nodes = paths->nodes[side] = memory_new(profile->stacks.count, sizeof *nodes);
    struct pair_set known = {0};
    uint32_t first = (uint32_t)paths->tree.nodes.count;
    nodes[STACK_EMPTY] = (uint32_t)side;
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct value value = paths->values[side][stack];
        uint32_t parent = nodes[stack] = nodes[profile->stacks.items[stack].parent];
        if (value.weight == 0 || profile_leaf(profile, stack)->kind == FRAME_INTERPRETER) {
            continue;
        }
        struct path_node fresh = of_frame[profile->stacks.items[stack].frame];
        nodes[stack] = first + pair_set_add(&known, parent, fresh.symbol);
        if (nodes[stack] == paths->tree.nodes.count) {
            fresh.next = paths->tree.nodes.items[parent].first_child;
            paths->tree.nodes.items[parent].first_child = nodes[stack];
            ARRAY_PUSH(paths->tree.nodes, fresh);
        }
        struct path_node *node = &paths->tree.nodes.items[nodes[stack]];
        node->share += (double)value.weight / (double)profile_total(profile).weight;
        node->samples += value.samples;
    }
    pair_set_release(&known);
    free(of_frame);
}

static uint32_t copy_frame(const struct path_source *source, int side, uint32_t number,
                           bool stands_in, struct profile *drawn)
{
    const struct profile *profile = source->sides[side];
    const struct frame *frame = &profile->frames.items[number];
    const char *module = stands_in ? STAND_IN_MODULE : profile_string(profile, frame->module);
    struct frame copy = {.kind = frame->kind, .inlined = frame->inlined};
    copy.name = profile_intern_string(drawn, drawn_name(source, side, number));
    copy.module = profile_intern_string(drawn, module);
    if (!stands_in) {
        copy.file = profile_intern_string(drawn, profile_string(profile, frame->file));
        copy.line = frame->line;
    }
    return profile_frame(drawn, copy);
}

/* Extends a stack by a stand-in for each of the node's hosts. */
static uint32_t take_detours(struct paths *paths, int side, uint32_t node, uint32_t stack,
                             struct profile *drawn)
{
    const struct path_tree *tree = &paths->tree;
    for (uint32_t at = tree->nodes.items[node].detour; at; at = tree->detours.items[at].outer) {
        ARRAY_PUSH(paths->hosts, tree->detours.items[at].host);
    }
    while (paths->hosts.count > 0) {
        uint32_t frame = tree->nodes.items[paths->hosts.items[--paths->hosts.count]].frame;
        stack = profile_stack(drawn, stack, copy_frame(paths->source, !side, frame, true, drawn));
    }
    return stack;
}

static struct profile *copy_side(struct paths *paths, int side)
{
    const struct profile *profile = paths->source->sides[side];
    const uint32_t *nodes = paths->nodes[side];
    struct profile *drawn = profile_new();
    profile_set_event(drawn, 0, *profile_event(profile));
    uint32_t *frames = memory_new(profile->frames.count, sizeof *frames); /* plus one */
    uint32_t *stacks = memory_new(profile->stacks.count, sizeof *stacks);
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct stack own = profile->stacks.items[stack];
        if (value_is_zero(paths->values[side][stack])) {
            continue;
        }
        uint32_t parent = stacks[own.parent];
        if (nodes[stack] != nodes[own.parent]) {
            parent = take_detours(paths, side, nodes[stack], parent, drawn);
        }
        if (frames[own.frame] == 0) {
            frames[own.frame] = copy_frame(paths->source, side, own.frame, false, drawn) + 1;
        }
        stacks[stack] = profile_stack(drawn, parent, frames[own.frame] - 1);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct row row = {.stack = stacks[profile->rows.items[i].stack], .cpu = NO_CPU};
        struct error never; /* the same values have been added up once already */
        if (!value_is_zero(profile_value(profile, i))) {
            (void)!row_table_add(&drawn->rows, row, 0, profile_value(profile, i), &never);
        }
    }
    free(stacks);
    free(frames);
    return drawn;
}

void diff_paths_match(const struct path_source *source, struct profile *drawn[2])
{
    struct paths paths = {.source = source};
    ARRAY_PUSH(paths.tree.nodes, {0});
    ARRAY_PUSH(paths.tree.nodes, {0});
    ARRAY_PUSH(paths.tree.detours, {0});
    for (int side = 0; side < 2; side++) {
        paths.values[side] = sum_stacks(source->sides[side]);
        add_nodes(&paths, side);
    }
    paths.tree.symbol_count = 2 * paths.names.strings.count;
    if (!source->unmatched) {
        path_tree_find_detours(&paths.tree, source->keeps_boxes_pure);
    }
    for (int side = 0; side < 2; side++) {
        drawn[side] = copy_side(&paths, side);
        free(paths.values[side]);
        free(paths.nodes[side]);
    }
    free(paths.hosts.items);
    free(paths.tree.nodes.items);
    free(paths.tree.detours.items);
    string_set_release(&paths.names);
}
