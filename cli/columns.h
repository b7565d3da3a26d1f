/* Inputs that are kept apart, as report and diff need them. */
#pragma once

#include "analyzer/write/table.h"
#include "cli/arguments.h"
#include "model/profile.h"

/* All zeros is empty. */
struct columns {
    ARRAY(const char *) files;
    ARRAY(struct profile *) profiles;
};

/* Loads the files. Release the columns even after a failure. */
bool columns_load(struct columns *columns, const struct arguments *arguments, struct error *err);
void columns_release(struct columns *columns);

static inline const struct profile *const *columns_profiles(const struct columns *columns)
{
    return (const struct profile *const *)columns->profiles.items;
}

/* The file's path without the directories that all of the files share. */
const char *columns_short_name(const struct columns *columns, size_t index);

/* Each profile's trust line and notes, to standard error. */
void columns_print_trust(const struct columns *columns);
/* The same, under a Markdown table, which will be read far from this terminal. */
void columns_write_trust(const struct columns *columns, enum format format);

/* A sentence that belongs with the results. CSV and JSON have no place for one, so with them it
 * goes to standard error. */
void columns_remark(enum format format, const char *sentence, ...) PRINTF_LIKE(2);
