/* What a comparison keeps, to find its changes and to judge further ones. */
#pragma once

#include "analyzer/diff/significance.h"
#include "analyzer/query/function_index.h"

struct comparison_index {
    const struct profile **profiles; /* before, then after */
    size_t before_count;
    struct function_index function_index;
    const struct change **of_function;
    struct standard of_totals;
    struct standard of_selves;
};

/* From a census of each profile. Releases and frees them. */
void measure_sides(const struct comparison_index *index, struct aggregate *censuses,
                   struct measured_side sides[2]);
