#include "model/base/hash_index.h"

#include "model/base/memory.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return bytes ? XXH3_64bits(bytes, length) : 0;
}

static void place(struct hash_index *index, struct hash_slot slot)
{
    size_t mask = index->capacity - 1;
    size_t position = slot.hash & mask;
    while (index->slots[position].id_plus_one != 0) {
        position = (position + 1) & mask;
    }
    index->slots[position] = slot;
}

static void grow(struct hash_index *index)
{
    struct hash_index old = *index;
    index->capacity = old.capacity ? old.capacity * 2 : 16;
    /* A fresh page that is read before it is written faults twice. */
    index->slots = memory_resize(NULL, index->capacity, sizeof *index->slots);
    explicit_bzero(index->slots, index->capacity * sizeof *index->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].id_plus_one != 0) {
            place(index, old.slots[i]);
        }
    }
    free(old.slots);
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t id)
{
    if (id >= UINT32_MAX - 1) {
        out_of_memory();
    }
    if (index->count * 8 >= index->capacity * 5) {
        grow(index);
    }
    place(index, (struct hash_slot){.hash = (uint32_t)hash, .id_plus_one = (uint32_t)id + 1});
    index->count++;
}

void hash_index_release(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}
