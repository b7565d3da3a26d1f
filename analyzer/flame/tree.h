/* The boxes of a flame graph: the stacks of one profile, or of two, merged by symbol. Only boxes
 * that are wide enough are ever built, so the cost follows the picture and not the profile. */
#pragma once

#include "model/thread_state.h"

enum {
    SIDE_LIMIT = 2 /* before and after */
};

struct box {
    const char *name; /* lives as long as the profiles */
    const char *module;
    uint32_t frame; /* one that it stands for, in a side that has it */
    enum frame_kind kind;
    bool inlined; /* in every stack that the box holds */
    uint32_t depth;
    double start; /* from 0 to 1 */
    double width; /* its share; of two profiles the mean, so that what either lacks still shows */
    double children_width;          /* with those that are too narrow; they stand from `start` on */
    struct value sides[SIDE_LIMIT]; /* all that gives it its width; see box_value */
    struct value stand_ins[SIDE_LIMIT]; /* of that, in stacks that lack it: see diff_paths.h */
    struct value callees[SIDE_LIMIT];   /* and in its children, however narrow; not in a chart */
    struct state_weights states;        /* only if the source asks for them */
    uint64_t weight_before;             /* in a chart: all that stands to its left */
};

/* The box's own figure on one side. */
static inline struct value box_value(const struct box *box, int side)
{
    return (struct value){box->sides[side].samples - box->stand_ins[side].samples,
                          box->sides[side].weight - box->stand_ins[side].weight};
}

struct tree_source {
    const struct profile *sides[SIDE_LIMIT]; /* the second may be NULL */
    bool reversed;    /* the sampled functions are at the root, and their callers beyond */
    bool with_states; /* of one side */
    bool folded; /* an interpreter's own frames are left out, and their callers keep their time */
    double narrowest; /* from 0 to 1 */
};

struct tree {
    /* Each box comes before its children, which are sorted by name. The first is "all". */
    ARRAY(struct box) boxes;
    bool omitted; /* some were too narrow, or too deep */
};

/* The boxes take at most about 32 MiB of a file, or 640 MiB where `narrowest` is 0. Past that,
 * those that are narrowest for their depth are left out. */
void tree_build(struct tree *tree, const struct tree_source *source);
/* Drops the boxes that are narrower, or deeper. */
void tree_prune(struct tree *tree, double narrowest, uint32_t deepest);
/* Of the deepest box that is no narrower. */
uint32_t tree_depth(const struct tree *tree, double narrowest);
void tree_release(struct tree *tree);
