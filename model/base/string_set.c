#include "model/base/string_set.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 32 * 1024
};

static bool find_hashed(const struct string_set *set, const char *bytes, size_t length,
                        uint64_t hash, uint32_t *id)
{
    struct hash_probe probe = hash_probe_start(hash);
    while (hash_index_next(&set->index, &probe, id)) {
        const struct stored_string *stored = &set->strings.items[*id];
        if (stored->length == length && memcmp(stored->bytes, bytes, length) == 0) {
            return true;
        }
    }
    return false;
}

bool string_set_find(const struct string_set *set, const char *bytes, size_t length, uint32_t *id)
{
    return find_hashed(set, bytes, length, hash_bytes(bytes, length), id);
}

static const char *store(struct string_set *set, const char *bytes, size_t length)
{
    if (length >= set->free_length) {
        set->free_length = length >= BLOCK_SIZE ? length + 1 : BLOCK_SIZE;
        set->free_space = memory_resize(NULL, set->free_length, 1);
        ARRAY_PUSH(set->blocks, set->free_space);
    }
    char *copy = set->free_space;
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    set->free_space += length + 1;
    set->free_length -= length + 1;
    return copy;
}

uint32_t string_set_add(struct string_set *set, const char *bytes, size_t length)
{
    uint64_t hash = hash_bytes(bytes, length);
    uint32_t id = 0;
    if (find_hashed(set, bytes, length, hash, &id)) {
        return id;
    }
    hash_index_add(&set->index, hash, set->strings.count);
    ARRAY_PUSH(set->strings, {store(set, bytes, length), length});
    return (uint32_t)set->strings.count - 1;
}

void string_set_release(struct string_set *set)
{
    for (size_t i = 0; i < set->blocks.count; i++) {
        free(set->blocks.items[i]);
    }
    free(set->blocks.items);
    free(set->strings.items);
    hash_index_release(&set->index);
    *set = (struct string_set){0};
}
