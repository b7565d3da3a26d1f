/* The boxes of a flame chart: stacks stand in the order of time, and only neighbours merge. */
#pragma once

#include "analyzer/flame/tree.h"

/* Of `source->sides[0]`. Threads follow each other. Folded stacks stand in the order of their
 * lines. */
void chart_build(struct tree *tree, const struct tree_source *source);

/* A sentence on how far the order and the counts hold, or NULL if they are exact. */
const char *chart_caveat(const struct profile *profile);
