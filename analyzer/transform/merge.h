/* Adds profiles together, where their numbers mean the same. */
#pragma once

#include "model/profile.h"

/* Takes its inputs one at a time, and keeps only their sum. Where the units differ, samples are
 * added in place of weights, with a note. Quality, facts and times are kept as far as they hold for
 * the whole. */
struct merger;

/* Different events are refused unless `any_events`. */
struct merger *merger_new(bool any_events) NEVER_NULL;
/* `name` is for messages. After a failure the merger can only be freed. */
bool merger_add(struct merger *merger, const char *name, const struct profile *input,
                struct error *err);
/* Hands over the sum, or NULL if nothing was added. The merger can then only be freed. */
struct profile *merger_finish(struct merger *merger);
void merger_free(struct merger *merger);

struct merge_input {
    const char *name;
    const struct profile *profile;
};

/* The same, for inputs that are all at hand. */
struct profile *merge_profiles(const struct merge_input *inputs, size_t count, bool any_events,
                               struct error *err);
