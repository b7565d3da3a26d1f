#include "model/base/pair_set.h"

#include <stdlib.h>

uint32_t pair_set_add(struct pair_set *set, uint64_t first, uint64_t second)
{
    uint32_t id = 0;
    if (pair_set_find(set, first, second, &id)) {
        return id;
    }
    hash_index_add(&set->index, hash_pair(first, second), set->pairs.count);
    ARRAY_PUSH(set->pairs, {first, second});
    return (uint32_t)set->pairs.count - 1;
}

void pair_set_release(struct pair_set *set)
{
    free(set->pairs.items);
    hash_index_release(&set->index);
    *set = (struct pair_set){0};
}
