/* Named values, such as what is known of a host. */
#pragma once

#include "model/base/memory.h"
#include "model/base/string_set.h"

struct fact {
    const char *key;
    const char *value;
};

/* In the order in which the keys were first set. Owns its strings. All zeros is empty. */
struct facts {
    struct fact *items;
    size_t count;
    size_t capacity;
    struct string_set strings;
};

void facts_release(struct facts *facts);

/* These replace the key's value, if it has one. */
void facts_set(struct facts *facts, const char *key, const char *value);
void facts_set_all(struct facts *facts, const struct facts *others);
void facts_format(struct facts *facts, const char *key, const char *format, ...) PRINTF_LIKE(3);
/* The key is `prefix` followed by `name`. */
void facts_set_under(struct facts *facts, const char *prefix, const char *name, const char *value);

/* NULL if the key is not set. */
const char *facts_get(const struct facts *facts, const char *key);
/* What follows `prefix` in the fact's key, or NULL if the key begins otherwise. */
const char *fact_name_under(const struct fact *fact, const char *prefix);
