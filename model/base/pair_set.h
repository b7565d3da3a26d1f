/* Numbers each distinct pair of integers 0, 1, 2... so that an array can hold what goes with it. */
#pragma once

#include "model/base/hash_index.h"
#include "model/base/memory.h"

struct pair {
    uint64_t first;
    uint64_t second;
};

/* All zeros is empty. */
struct pair_set {
    ARRAY(struct pair) pairs;
    struct hash_index index;
};

static inline bool pair_set_find(const struct pair_set *set, uint64_t first, uint64_t second,
                                 uint32_t *id)
{
    struct hash_probe probe = hash_probe_start(hash_pair(first, second));
    while (set->pairs.items && hash_index_next(&set->index, &probe, id)) {
        if (set->pairs.items[*id].first == first && set->pairs.items[*id].second == second) {
            return true;
        }
    }
    return false;
}

/* A new pair's number is the count of pairs before the call. */
uint32_t pair_set_add(struct pair_set *set, uint64_t first, uint64_t second);
void pair_set_release(struct pair_set *set);
