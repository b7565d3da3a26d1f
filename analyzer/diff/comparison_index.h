/* What a comparison keeps, to look its changes up by name and to test further queries. */
#pragma once

#include "analyzer/diff/time_significance.h"
#include "analyzer/query/function_index.h"

struct comparison_index {
    const struct profile **profiles; /* before, then after */
    size_t before_count;
    struct function_index function_index;
    const struct change **of_function;
    struct thresholds of_totals;
    struct thresholds of_selves;
    struct thresholds of_times;
};

/* Takes an aggregate for each profile. Releases each, and frees the array. */
void measure_sides(const struct comparison_index *index, struct aggregate *aggregates,
                   struct measured_side sides[2]);
