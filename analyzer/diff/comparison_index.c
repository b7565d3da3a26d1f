#include "analyzer/diff/comparison_index.h"

#include <stdlib.h>

void measure_sides(const struct comparison_index *index, struct aggregate *censuses,
                   struct measured_side sides[2])
{
    size_t after_count = index->function_index.profile_count - index->before_count;
    sides[0] = measure_side(censuses, index->before_count);
    sides[1] = measure_side(censuses + index->before_count, after_count);
    free(censuses);
}
