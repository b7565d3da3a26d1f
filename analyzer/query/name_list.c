#include "analyzer/query/name_list.h"

#include <stdlib.h>
#include <string.h>

static int by_spelling(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

void name_list_add(struct name_list *list, const struct name_list *more)
{
    for (size_t i = 0; i < more->names.count; i++) {
        ARRAY_PUSH(list->names, more->names.items[i]);
    }
}

void name_list_tidy(struct name_list *list)
{
    const char **names = list->names.items;
    if (list->names.count < 2) {
        return;
    }
    qsort(names, list->names.count, sizeof *names, by_spelling);
    size_t kept = 1;
    for (size_t i = 1; i < list->names.count; i++) {
        if (strcmp(names[i], names[kept - 1]) != 0) {
            names[kept++] = names[i];
        }
    }
    list->names.count = kept;
}
