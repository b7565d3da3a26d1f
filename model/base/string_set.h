/* Numbers each distinct string 0, 1, 2... and keeps a copy of it that never moves. */
#pragma once

#include "model/base/hash_index.h"
#include "model/base/memory.h"

struct stored_string {
    const char *bytes; /* followed by a NUL */
    size_t length;
};

/* All zeros is empty. */
struct string_set {
    ARRAY(struct stored_string) strings;
    struct hash_index index;
    ARRAY(char *) blocks;
    char *free_space;
    size_t free_length;
};

bool string_set_find(const struct string_set *set, const char *bytes, size_t length, uint32_t *id);
/* A new string's number is the count of strings before the call. */
uint32_t string_set_add(struct string_set *set, const char *bytes, size_t length);
void string_set_release(struct string_set *set);
