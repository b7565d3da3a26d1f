/* Finds the items of an array by their hash. The caller keeps the items and compares them:
 *
 *     struct hash_probe probe = hash_probe_start(hash);
 *     for (uint32_t id; hash_index_next(&index, &probe, &id);) {
 *         if (same(items[id], wanted)) ...
 *     }
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot */
};

/* All zeros is empty. */
struct hash_index {
    struct hash_slot *slots;
    size_t capacity;
    size_t count;
};

struct hash_probe {
    uint32_t hash;
    size_t position;
};

uint64_t hash_bytes(const void *bytes, size_t length);

/* Two numbers as one of hash_pair's arguments. */
static inline uint64_t hash_join(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first ^ (first >> 32)) * 0x9e3779b97f4a7c15U + second;
    mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 32);
}

static inline struct hash_probe hash_probe_start(uint64_t hash)
{
    return (struct hash_probe){.hash = (uint32_t)hash, .position = (uint32_t)hash};
}

/* Gives the next id that was added under the probe's hash. */
static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe,
                                   uint32_t *id)
{
    if (!index->slots) {
        return false;
    }
    for (;;) {
        struct hash_slot slot = index->slots[probe->position++ & (index->capacity - 1)];
        if (slot.id_plus_one == 0) {
            return false;
        }
        if (slot.hash == probe->hash) {
            *id = slot.id_plus_one - 1;
            return true;
        }
    }
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t id);
void hash_index_release(struct hash_index *index);
