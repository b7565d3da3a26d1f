#include "collector/doctor/inspection.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTING_LIMIT = 10
};

void listing_add(struct listing *listing, const char *format, ...)
{
    if (++listing->count > LISTING_LIMIT) {
        return;
    }
    char item[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(item, sizeof item, format, values);
    va_end(values);
    text_add_format(&listing->text, "%s%s", listing->count > 1 ? ", " : "", item);
}

void listing_finish(struct listing *listing, struct inspection *inspection, const char *key)
{
    if (listing->count > LISTING_LIMIT) {
        text_add_format(&listing->text, " and %zu more", listing->count - LISTING_LIMIT);
    }
    facts_set(&inspection->facts->facts, key, listing->count > 0 ? listing->text.bytes : "none");
    text_release(&listing->text);
}

void inspection_unread(struct inspection *inspection, const char *check)
{
    const char *path = text_string(&inspection->files.path);
    int failure = inspection->files.failure;
    bool live = inspection_is_live(inspection);
    char *why = NULL;
    if (failure == ENOENT || failure == ENOTDIR) {
        why = string_format("%s has no /%s", live ? "this host" : "the copy", path);
    } else if (failure == 0 || failure == EBADMSG) {
        why = string_format("/%s is empty, cut short or not as the kernel writes it", path);
    } else {
        why = string_format("/%s cannot be read: %s", path, strerror(failure));
    }
    facts_set_under(&inspection->facts->facts, "why.", check, why);
    free(why);
    if (live && (failure == EACCES || failure == EPERM)) {
        char *file = string_format("/%s", path);
        inspection_needs_privilege(inspection, check, file);
        free(file);
    }
}

void inspection_needs_privilege(struct inspection *inspection, const char *check,
                                const char *to_see)
{
    facts_set_under(&inspection->facts->facts, "privilege.", check, to_see);
}

void inspection_set_read(struct inspection *inspection, const char *check, const char *key,
                         const char *value)
{
    if (value && *value) {
        facts_set(&inspection->facts->facts, key, value);
    } else {
        inspection_unread(inspection, check);
    }
}

bool inspection_fact_is(const struct inspection *inspection, const char *key, const char *value)
{
    const char *found = facts_get(&inspection->facts->facts, key);
    return found && strcmp(found, value) == 0;
}

int inspection_find_process(const struct inspection *inspection, const char *name)
{
    for (size_t i = 0; i < inspection->processes.count; i++) {
        if (strcmp(inspection->processes.items[i].name, name) == 0) {
            return inspection->processes.items[i].pid;
        }
    }
    return 0;
}
