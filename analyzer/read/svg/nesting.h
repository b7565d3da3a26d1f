/* Works out each box's parent from the positions of a flame graph's boxes. */
#pragma once

#include "analyzer/read/svg/drawing.h"

#define NO_BOX SIZE_MAX

struct nesting {
    size_t *parents; /* by box; NO_BOX in the root's row. The caller frees it. */
    size_t doubtful; /* boxes so narrow that they might belong to a neighbour of their parent */
    bool has_gaps;   /* there is room to the right of a box for a sibling that was not drawn */
};

/* Whether the box has a name that the tools give to the root, such as "all". */
bool box_is_called_all(const struct profile *profile, const struct drawn_box *box);

/* Sorts the boxes by row, from the root's, and from left to right. Every box must have its count;
 * `scale` is the width of one sample. */
bool nesting_find(struct nesting *nesting, struct drawing *drawing, const struct profile *profile,
                  double scale, struct error *err);
