/* Inputs that are kept apart, and the rows that are asked of them, as report and diff need them. */
#pragma once

#include "analyzer/output/table.h"
#include "analyzer/query/selection.h"
#include "cli/arguments.h"

/* All zeros is empty. */
struct columns {
    ARRAY(const char *) files;
    /* For each file: its --label, or its path without the directories that all share. */
    ARRAY(const char *) labels;
    ARRAY(struct profile *) profiles;
    ARRAY(struct query) queries; /* each --symbol and --match, in order */
};

/* Takes the labels and the queries, and loads the files. Release the columns even after a
 * failure. */
bool columns_load(struct columns *columns, const struct arguments *arguments, struct error *err);
void columns_release(struct columns *columns);

static inline const struct profile *const *columns_profiles(const struct columns *columns)
{
    return (const struct profile *const *)columns->profiles.items;
}

/* Each profile's trust line and notes, to standard error. */
void columns_print_trust(const struct columns *columns);
/* The same, under a Markdown table, which will be read far from this terminal. */
void columns_write_trust(const struct columns *columns, enum format format);

/* A sentence that belongs with the results. CSV and JSON have no place for one, so with them it
 * goes to standard error. */
void columns_remark(enum format format, const char *sentence, ...) PRINTF_LIKE(2);
/* To standard error, and into Markdown too. */
void columns_warn(enum format format, const char *sentence);
/* Remarks on a name that no profile holds: what it may have meant, or why it may be unseen. */
void columns_explain_absence(const struct columns *columns, const char *name, enum format format);
