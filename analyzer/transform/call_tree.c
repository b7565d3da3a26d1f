#include "analyzer/transform/call_tree.h"

#include <stdlib.h>

static struct call_tree new_tree(void)
{
    struct call_tree tree = {0};
    ARRAY_PUSH(tree.self, (struct value){0});
    return tree;
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint64_t function)
{
    uint32_t node = 1 + pair_set_add(&tree->nodes, parent, function);
    if (node == tree->self.count) {
        ARRAY_PUSH(tree->self, (struct value){0});
    }
    return node;
}

struct call_tree call_tree_make(const struct profile *profile, const uint32_t *function_of_frame,
                                const bool *wanted)
{
    struct call_tree tree = new_tree();
    uint32_t *of_stack = memory_new(profile->stacks.count, sizeof *of_stack);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        of_stack[i] = child_of(&tree, of_stack[stack.parent], function_of_frame[stack.frame]);
    }
    for (size_t row = 0; row < profile->rows.count; row++) {
        if (!wanted || wanted[row]) {
            value_add(&tree.self.items[of_stack[profile->rows.items[row].stack]],
                      profile_value(profile, row));
        }
    }
    free(of_stack);
    return tree;
}

struct call_tree call_tree_prune(const struct call_tree *tree, uint64_t least, uint32_t depth,
                                 uint32_t other)
{
    struct old_node {
        uint64_t total;
        uint32_t depth;
        uint32_t moved_to;
        bool folded;
    } *old = memory_new(tree->self.count, sizeof *old);
    for (size_t node = tree->self.count; node-- > 1;) {
        old[node].total += tree->self.items[node].weight;
        old[call_tree_node(tree, node).first].total += old[node].total;
    }
    struct call_tree pruned = new_tree();
    for (size_t node = 1; node < tree->self.count; node++) {
        struct pair call = call_tree_node(tree, node);
        const struct old_node *parent = &old[call.first];
        if (old[node].total == 0) {
            continue;
        }
        old[node].depth = parent->depth + 1;
        old[node].folded = parent->folded || old[node].total < least || old[node].depth >= depth;
        old[node].moved_to = parent->folded ? parent->moved_to
                                            : child_of(&pruned, parent->moved_to,
                                                       old[node].folded ? other : call.second);
        value_add(&pruned.self.items[old[node].moved_to], tree->self.items[node]);
    }
    free(old);
    return pruned;
}

void call_tree_release(struct call_tree *tree)
{
    pair_set_release(&tree->nodes);
    free(tree->self.items);
}
