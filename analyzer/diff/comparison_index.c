#include "analyzer/diff/comparison_index.h"

#include <stdlib.h>

void measure_sides(const struct comparison_index *index, struct aggregate *aggregates,
                   struct measured_side sides[2])
{
    size_t after_count = index->function_index.profile_count - index->before_count;
    sides[0] = measure_side(aggregates, index->before_count);
    sides[1] = measure_side(aggregates + index->before_count, after_count);
    free(aggregates);
}
