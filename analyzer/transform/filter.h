/* Keeps a part of a profile's samples, chosen by their threads and the names in their stacks. */
#pragma once

#include "model/profile.h"

enum filter_action {
    FILTER_FOCUS,  /* keep only the samples that match one of these */
    FILTER_IGNORE, /* drop the samples that match */
};

struct filter;

struct filter *filter_new(void) NEVER_NULL;
void filter_free(struct filter *filter);
/* An extended regular expression. A kernel frame matches with or without "_[k]". */
bool filter_add(struct filter *filter, enum filter_action action, const char *pattern,
                struct error *err);

/* Keeps only the threads that are added. `thread` is an id, a name or a shell pattern, and must
 * outlive the filter. */
void filter_add_thread(struct filter *filter, const char *thread);
/* Fails, naming the threads that there are, if the profile has none of those that were added. */
bool filter_check_threads(const struct filter *filter, const struct profile *profile,
                          struct error *err);

/* Replaces the profile with what is kept, which may be nothing, and a note that says how much.
 * Does nothing if nothing was added. */
void filter_apply(const struct filter *filter, struct profile **profile);
