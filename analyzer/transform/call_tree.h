/* A profile's stacks merged by function, and pruned to a size with the total kept. */
#pragma once

#include "model/base/pair_set.h"
#include "model/profile.h"

/* Node 0 is the root, and node n is pair n - 1: its parent, and its function. */
struct call_tree {
    struct pair_set nodes;
    ARRAY(struct value) self; /* by node */
};

/* `function_of_frame` numbers the functions. Only the rows that are `wanted` count, or all if that
 * is NULL. */
struct call_tree call_tree_make(const struct profile *profile, const uint32_t *function_of_frame,
                                const bool *wanted);
/* Folds each subtree that weighs less than `least`, or begins at `depth`, into one call of the
 * function `other`. Subtrees without weight go. */
struct call_tree call_tree_prune(const struct call_tree *tree, uint64_t least, uint32_t depth,
                                 uint32_t other);
void call_tree_release(struct call_tree *tree);

static inline struct pair call_tree_node(const struct call_tree *tree, size_t node)
{
    return tree->nodes.pairs.items[node - 1];
}
