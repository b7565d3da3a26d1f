/* The call trees of a diff's two sides, merged by symbol, and the frames that each must pass
 * through to meet the other. */
#pragma once

#include "model/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Nodes 0 and 1 are the sides' roots, so 0 also ends a list. */
struct path_node {
    uint32_t symbol; /* numbered alike on both sides */
    uint32_t frame;  /* one that it stands for */
    uint32_t first_child;
    uint32_t next;
    uint32_t detour; /* its innermost, or 0 */
    bool is_named;   /* code with a name, which shows that two paths run the same thing */
    double share;
    uint64_t samples;
};

/* A node of the other side that comes before a node. */
struct detour {
    uint32_t host;
    uint32_t outer; /* the detour before this one, or 0 */
};

struct path_tree {
    ARRAY(struct path_node) nodes;
    ARRAY(struct detour) detours; /* the first is not used */
    size_t symbol_count;
};

/* Fills in the detours, and spoils the lists of children. With `pure`, a host is never a frame that
 * both sides have in its place. */
void path_tree_find_detours(struct path_tree *tree, bool pure);
