#include "model/facts.h"

#include <stdlib.h>
#include <string.h>

void facts_release(struct facts *facts)
{
    free(facts->items);
    string_set_release(&facts->strings);
    *facts = (struct facts){0};
}

static const char *keep(struct facts *facts, const char *string)
{
    uint32_t number = string_set_add(&facts->strings, string, strlen(string));
    return facts->strings.strings.items[number].bytes;
}

static struct fact *find(const struct facts *facts, const char *key)
{
    for (size_t i = 0; i < facts->count; i++) {
        if (strcmp(facts->items[i].key, key) == 0) {
            return &facts->items[i];
        }
    }
    return NULL;
}

void facts_set(struct facts *facts, const char *key, const char *value)
{
    struct fact *fact = find(facts, key);
    if (fact) {
        fact->value = keep(facts, value);
    } else {
        ARRAY_PUSH(*facts, {keep(facts, key), keep(facts, value)});
    }
}

void facts_set_all(struct facts *facts, const struct facts *others)
{
    for (size_t i = 0; i < others->count; i++) {
        facts_set(facts, others->items[i].key, others->items[i].value);
    }
}

void facts_format(struct facts *facts, const char *key, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *value = string_format_list(format, values);
    va_end(values);
    facts_set(facts, key, value);
    free(value);
}

void facts_set_under(struct facts *facts, const char *prefix, const char *name, const char *value)
{
    char *key = string_format("%s%s", prefix, name);
    facts_set(facts, key, value);
    free(key);
}

const char *facts_get(const struct facts *facts, const char *key)
{
    const struct fact *fact = find(facts, key);
    return fact ? fact->value : NULL;
}

const char *fact_name_under(const struct fact *fact, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(fact->key, prefix, length) == 0 ? fact->key + length : NULL;
}
