/* The profiles that a report or a diff sets side by side, and what both say about them. */
#pragma once

#include "analyzer/output/printout.h"
#include "analyzer/query/selection.h"

/* All zeros is empty. It owns the profiles, but not the strings. */
struct input_set {
    ARRAY(const char *) files;
    ARRAY(const char *) labels; /* what tables and sentences call each file */
    ARRAY(struct profile *) profiles;
    ARRAY(struct query) queries; /* the rows that were asked for, in order */
};

/* Labels each file that has no label yet by its path, less the directories that all share. */
void input_set_label_files(struct input_set *inputs);
void input_set_release(struct input_set *inputs);

static inline const struct profile *const *input_set_profiles(const struct input_set *inputs)
{
    return (const struct profile *const *)inputs->profiles.items;
}

/* Each profile's trust line and notes, to the printout's `say`. */
void input_set_say_trust(const struct input_set *inputs, const struct printout *out);
/* The same under a Markdown table, which will be read away from the terminal. Writes nothing in
 * other formats. */
void input_set_write_trust(const struct input_set *inputs, const struct printout *out);
/* Remarks on a name that no profile holds: what it may have meant, or why it may be unseen. */
void input_set_explain_absence(const struct input_set *inputs, const char *name,
                               const struct printout *out);
