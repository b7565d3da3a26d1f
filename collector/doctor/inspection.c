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

void listing_finish(struct listing *listing, struct survey *survey, const char *key)
{
    if (listing->count > LISTING_LIMIT) {
        text_add_format(&listing->text, " and %zu more", listing->count - LISTING_LIMIT);
    }
    profile_set_fact(survey->facts, key, listing->count > 0 ? listing->text.bytes : "none");
    text_release(&listing->text);
}

void survey_unread(struct survey *survey, const char *check)
{
    const char *path = text_string(&survey->files.path);
    int failure = survey->files.failure;
    bool live = survey_is_live(survey);
    char *why = NULL;
    if (failure == ENOENT || failure == ENOTDIR) {
        why = string_format("%s has no /%s", live ? "this host" : "the copy", path);
    } else if (failure == 0 || failure == EBADMSG) {
        why = string_format("/%s is empty, cut short or not as the kernel writes it", path);
    } else {
        why = string_format("/%s cannot be read: %s", path, strerror(failure));
    }
    fact_set_under(survey->facts, "why.", check, why);
    free(why);
    if (live && (failure == EACCES || failure == EPERM)) {
        char *file = string_format("/%s", path);
        survey_needs_privilege(survey, check, file);
        free(file);
    }
}

void survey_needs_privilege(struct survey *survey, const char *check, const char *to_see)
{
    fact_set_under(survey->facts, "privilege.", check, to_see);
}

void survey_set_read(struct survey *survey, const char *check, const char *key, const char *value)
{
    if (value && *value) {
        profile_set_fact(survey->facts, key, value);
    } else {
        survey_unread(survey, check);
    }
}

bool survey_fact_is(const struct survey *survey, const char *key, const char *value)
{
    const char *found = profile_fact(survey->facts, key);
    return found && strcmp(found, value) == 0;
}

int survey_find_process(const struct survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->processes.count; i++) {
        if (strcmp(survey->processes.items[i].name, name) == 0) {
            return survey->processes.items[i].pid;
        }
    }
    return 0;
}
