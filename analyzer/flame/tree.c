#include "analyzer/flame/tree.h"

#include "analyzer/flame/diff_paths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One stack of one side. Its number is the stack's, plus the side's `first_entry`. */
struct entry {
    struct value count; /* with its callees'; reversed, without */
    uint32_t cursor;    /* its first child's entry; reversed, the stack that is left to draw */
    uint32_t next;      /* among its siblings, and later among the entries of its box */
};

static const uint32_t NONE = 0; /* the first side's root, which is in no list */

/* A box takes about BOX_BYTES of the file, and its name. A picture that is to have every box may
 * have nearly as many as a reader accepts. */
static const size_t BOX_BYTES = 170;
static const size_t USUAL_BUDGET = (size_t)32 << 20;
static const size_t WHOLE_BUDGET = (size_t)640 << 20;

struct side {
    const struct profile *profile;
    uint32_t first_entry;
    uint32_t *symbols; /* by frame */
    uint32_t *drawn;   /* by stack: itself, or the nearest caller that is not folded; or NULL */
};

/* A box whose children are not known yet. */
struct pending_box {
    struct box box;
    uint32_t symbol;
    uint32_t entries;
};

struct builder {
    const struct tree_source *source;
    struct side sides[SIDE_LIMIT];
    int side_count;
    struct entry *entries;
    struct state_weights *states; /* beside each entry's count; NULL unless they are asked for */
    struct string_set names;
    uint32_t *child_of_symbol; /* one more than its place in `children`, or 0 */
    ARRAY(struct pending_box) children;
    ARRAY(struct pending_box) pending;
    size_t bytes;        /* that the tree's boxes will take */
    double width_by_row; /* a box is drawn if it has this much width for each row of its depth */
};

static const char *frame_name(const struct builder *builder, int side, uint32_t frame)
{
    const struct profile *profile = builder->sides[side].profile;
    return profile_string(profile, profile->frames.items[frame].name);
}

/* Otherwise the one profile's own numbers for its names will do. */
static bool shares_names(const struct builder *builder)
{
    return builder->side_count > 1;
}

static void number_symbols(struct builder *builder, int side)
{
    const struct profile *profile = builder->sides[side].profile;
    uint32_t *symbols = memory_new(profile->frames.count, sizeof *symbols);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t number = profile->frames.items[frame].name;
        if (shares_names(builder)) {
            const char *name = frame_name(builder, side, frame);
            number = string_set_add(&builder->names, name, strlen(name));
        }
        symbols[frame] = number * 2 + (profile->frames.items[frame].kind == FRAME_KERNEL);
    }
    builder->sides[side].symbols = symbols;
}

static void add_states(struct state_weights *sum, const struct state_weights *more)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        sum->weights[state] += more->weights[state];
    }
}

static uint32_t *find_drawn_stacks(const struct profile *profile)
{
    uint32_t *drawn = memory_new(profile->stacks.count, sizeof *drawn);
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        bool folded = profile_leaf(profile, stack)->kind == FRAME_INTERPRETER;
        drawn[stack] = folded ? drawn[profile->stacks.items[stack].parent] : stack;
    }
    return drawn;
}

static uint32_t drawn_stack(const struct side *side, uint32_t stack)
{
    return side->drawn ? side->drawn[stack] : stack;
}

static void add_child(struct builder *builder, uint32_t entry, uint32_t stack)
{
    int side = builder->side_count > 1 && entry >= builder->sides[1].first_entry;
    const struct profile *profile = builder->sides[side].profile;
    uint32_t frame = profile->stacks.items[stack].frame;
    uint32_t symbol = builder->sides[side].symbols[frame];
    const char *module = profile_string(profile, profile->frames.items[frame].module);
    bool stands_in = builder->side_count > 1 && strcmp(module, STAND_IN_MODULE) == 0;
    if (builder->child_of_symbol[symbol] == 0) {
        struct box box = {.name = frame_name(builder, side, frame),
                          .module = stands_in ? "" : module,
                          .frame = frame,
                          .kind = profile->frames.items[frame].kind,
                          .inlined = true};
        ARRAY_PUSH(builder->children, {.box = box, .symbol = symbol, .entries = NONE});
        builder->child_of_symbol[symbol] = (uint32_t)builder->children.count;
    }
    struct pending_box *child = &builder->children.items[builder->child_of_symbol[symbol] - 1];
    child->box.inlined &= profile->frames.items[frame].inlined;
    value_add(&child->box.sides[side], builder->entries[entry].count);
    if (stands_in) {
        value_add(&child->box.stand_ins[side], builder->entries[entry].count);
    }
    if (builder->states) {
        add_states(&child->box.states, &builder->states[entry]);
    }
    builder->entries[entry].next = child->entries;
    child->entries = entry;
}

/* Moves the entry, or its callees, into the boxes that stand on its own. */
static void advance(struct builder *builder, uint32_t entry)
{
    const struct side *side = &builder->sides[0];
    side += builder->side_count > 1 && entry >= builder->sides[1].first_entry;
    uint32_t cursor = builder->entries[entry].cursor;
    if (!builder->source->reversed) {
        for (uint32_t child = cursor, next; child != NONE; child = next) {
            next = builder->entries[child].next;
            add_child(builder, child, child - side->first_entry);
        }
    } else if (cursor != STACK_EMPTY) {
        builder->entries[entry].cursor =
            drawn_stack(side, side->profile->stacks.items[cursor].parent);
        add_child(builder, entry, cursor);
    }
}

static void weigh_states(struct builder *builder, const struct profile *profile)
{
    builder->states = memory_new(profile->stacks.count, sizeof *builder->states);
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint32_t stack = profile->rows.items[i].stack;
        builder->states[stack].weights[stack_state(profile, stack)] +=
            profile_value(profile, i).weight;
    }
    for (size_t i = profile->stacks.count - 1; !builder->source->reversed && i > STACK_EMPTY; i--) {
        add_states(&builder->states[profile->stacks.items[i].parent], &builder->states[i]);
    }
}

/* Fills the side's entries, and gathers its part of the root's children. */
static void enter_side(struct builder *builder, const struct side *side)
{
    const struct profile *profile = side->profile;
    struct entry *entries = builder->entries + side->first_entry;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        value_add(&entries[row->stack].count, profile_value(profile, i));
    }
    for (uint32_t stack = (uint32_t)profile->stacks.count - 1; stack != STACK_EMPTY; stack--) {
        struct entry *entry = &entries[stack];
        if (value_is_zero(entry->count)) {
            continue;
        }
        if (builder->source->reversed) {
            entry->cursor = drawn_stack(side, stack);
            advance(builder, side->first_entry + stack);
            continue;
        }
        uint32_t caller = profile->stacks.items[stack].parent;
        value_add(&entries[caller].count, entry->count);
        if (drawn_stack(side, stack) == stack) {
            struct entry *parent = &entries[drawn_stack(side, caller)];
            entry->next = parent->cursor;
            parent->cursor = side->first_entry + stack;
        }
    }
    advance(builder, side->first_entry);
}

static double mean_share(const struct builder *builder, const struct box *box)
{
    double sum = 0;
    for (int side = 0; side < builder->side_count; side++) {
        uint64_t total = profile_total(builder->sides[side].profile).weight;
        sum += total ? (double)box->sides[side].weight / (double)total : 0;
    }
    return sum / builder->side_count;
}

static int by_name(const void *first, const void *second)
{
    const struct pending_box *one = first;
    const struct pending_box *other = second;
    int order = strcmp(one->box.name, other->box.name);
    return order ? order : (one->symbol > other->symbol) - (one->symbol < other->symbol);
}

/* Lays the gathered children out on the tree's last box, and queues those that are wide enough. */
static void place_children(struct builder *builder, struct tree *tree)
{
    struct box *parent = &tree->boxes.items[tree->boxes.count - 1];
    struct pending_box *children = builder->children.items;
    size_t count = builder->children.count;
    if (count > 1) {
        qsort(children, count, sizeof *children, by_name);
    }
    double start = parent->start;
    for (size_t i = 0; i < count; i++) {
        struct box *box = &children[i].box;
        box->depth = parent->depth + 1;
        box->start = start;
        box->width = mean_share(builder, box);
        start += box->width;
        for (int side = 0; side < builder->side_count; side++) {
            value_add(&parent->callees[side], box->sides[side]);
        }
        builder->child_of_symbol[children[i].symbol] = 0;
    }
    parent->children_width = start - parent->start;
    for (size_t i = count; i-- > 0;) {
        if (children[i].box.width > 0 && children[i].box.width >= builder->source->narrowest) {
            ARRAY_PUSH(builder->pending, children[i]);
        } else {
            tree->omitted = true;
        }
    }
    builder->children.count = 0;
}

static size_t box_bytes(const struct box *box)
{
    return BOX_BYTES + strlen(box->name);
}

/* Never more than its parent's, so a box that is kept has one to stand on. */
static double width_by_row(const struct box *box)
{
    return box->width / box->depth;
}

/* Drops the boxes that are narrowest for their depth: the tops of towers, and hairlines. */
static void keep_within_budget(struct builder *builder, struct tree *tree)
{
    struct box *boxes = tree->boxes.items;
    while (builder->bytes > (builder->source->narrowest > 0 ? USUAL_BUDGET : WHOLE_BUDGET)) {
        double least = 1;
        for (size_t i = 1; i < tree->boxes.count; i++) {
            least = fmin(least, width_by_row(&boxes[i]));
        }
        builder->width_by_row = least * 1.5;
        size_t kept = 1;
        for (size_t i = 1; i < tree->boxes.count; i++) {
            if (width_by_row(&boxes[i]) >= builder->width_by_row) {
                boxes[kept++] = boxes[i];
            } else {
                builder->bytes -= box_bytes(&boxes[i]);
            }
        }
        tree->boxes.count = kept;
        tree->omitted = true;
    }
}

static void builder_start(struct builder *builder, const struct tree_source *source)
{
    *builder = (struct builder){.source = source, .side_count = source->sides[1] ? 2 : 1};
    size_t entry_count = 0;
    for (int side = 0; side < builder->side_count; side++) {
        builder->sides[side].profile = source->sides[side];
        builder->sides[side].first_entry = (uint32_t)entry_count;
        entry_count += source->sides[side]->stacks.count;
        builder->sides[side].drawn = source->folded ? find_drawn_stacks(source->sides[side]) : NULL;
        number_symbols(builder, side);
    }
    builder->entries = memory_new(entry_count, sizeof *builder->entries);
    const struct string_set *names =
        shares_names(builder) ? &builder->names : &source->sides[0]->strings;
    builder->child_of_symbol = memory_new(names->strings.count * 2, sizeof(uint32_t));
}

static void builder_release(struct builder *builder)
{
    for (int side = 0; side < builder->side_count; side++) {
        free(builder->sides[side].symbols);
        free(builder->sides[side].drawn);
    }
    free(builder->entries);
    free(builder->states);
    string_set_release(&builder->names);
    free(builder->child_of_symbol);
    free(builder->children.items);
    free(builder->pending.items);
}

void tree_build(struct tree *tree, const struct tree_source *source)
{
    *tree = (struct tree){0};
    struct builder builder;
    builder_start(&builder, source);
    if (source->with_states) {
        weigh_states(&builder, source->sides[0]);
    }
    struct box root = {.name = "all", .module = "", .kind = FRAME_COMMAND, .width = 1};
    for (int side = 0; side < builder.side_count; side++) {
        const struct profile *profile = source->sides[side];
        root.sides[side] = profile_total(profile);
        enter_side(&builder, &builder.sides[side]);
    }
    ARRAY_PUSH(tree->boxes, root);
    place_children(&builder, tree);
    while (builder.pending.count > 0) {
        struct pending_box pending = builder.pending.items[--builder.pending.count];
        if (width_by_row(&pending.box) < builder.width_by_row) {
            continue;
        }
        ARRAY_PUSH(tree->boxes, pending.box);
        builder.bytes += box_bytes(&pending.box);
        for (uint32_t entry = pending.entries, next; entry != NONE; entry = next) {
            next = builder.entries[entry].next;
            advance(&builder, entry);
        }
        place_children(&builder, tree);
        keep_within_budget(&builder, tree);
    }
    builder_release(&builder);
}

void tree_prune(struct tree *tree, double narrowest, uint32_t deepest)
{
    size_t kept = 1;
    for (size_t i = 1; i < tree->boxes.count; i++) {
        if (tree->boxes.items[i].width >= narrowest && tree->boxes.items[i].depth <= deepest) {
            tree->boxes.items[kept++] = tree->boxes.items[i];
        }
    }
    tree->omitted |= kept < tree->boxes.count;
    tree->boxes.count = kept;
}

uint32_t tree_depth(const struct tree *tree, double narrowest)
{
    uint32_t deepest = 0;
    for (size_t i = 0; i < tree->boxes.count; i++) {
        const struct box *box = &tree->boxes.items[i];
        deepest = box->width >= narrowest && box->depth > deepest ? box->depth : deepest;
    }
    return deepest;
}

void tree_release(struct tree *tree)
{
    free(tree->boxes.items);
    *tree = (struct tree){0};
}
