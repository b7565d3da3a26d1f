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

void listing_finish(struct listing *listing, struct inspection *inspection, enum doctor_fact fact)
{
    if (listing->count > LISTING_LIMIT) {
        text_add_format(&listing->text, " and %zu more", listing->count - LISTING_LIMIT);
    }
    doctor_fact_set_list(inspection->facts, fact, text_string(&listing->text), listing->count);
    text_release(&listing->text);
}

void inspection_explain_failed_read(struct inspection *inspection, enum check_id check)
{
    const char *path = text_string(&inspection->files.path);
    int failure = inspection->files.failure;
    bool live = inspection_is_live(inspection);
    if (failure == ENOENT || failure == ENOTDIR) {
        doctor_set_obstacle(inspection->facts, check, "%s has no /%s",
                            live ? "this host" : "the copy", path);
    } else if (failure == 0 || failure == EBADMSG) {
        doctor_set_obstacle(inspection->facts, check,
                            "/%s is empty, cut short or not as the kernel writes it", path);
    } else {
        doctor_set_obstacle(inspection->facts, check, "/%s cannot be read: %s", path,
                            strerror(failure));
    }
    if (live && (failure == EACCES || failure == EPERM)) {
        char *file = string_format("/%s", path);
        doctor_set_needs_root(inspection->facts, check, file);
        free(file);
    }
}

void inspection_set_or_explain(struct inspection *inspection, enum check_id check,
                               enum doctor_fact fact, const char *value)
{
    if (value && *value) {
        doctor_fact_set(inspection->facts, fact, value);
    } else {
        inspection_explain_failed_read(inspection, check);
    }
}

bool inspection_fact_is(const struct inspection *inspection, enum doctor_fact fact,
                        const char *value)
{
    const char *found = doctor_fact_text(inspection->facts, fact);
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
