/* Adds profiles together, where their numbers mean the same. */
#pragma once

#include "model/profile.h"

struct merge_input {
    const char *name; /* for messages */
    const struct profile *profile;
};

/* Returns a new profile, of one input or more. Different events are refused unless `any_events`.
 * Where the units differ, samples are added in place of weights, with a note. Quality, facts and
 * times are kept as far as they hold for the whole. */
struct profile *merge_profiles(const struct merge_input *inputs, size_t count, bool any_events,
                               struct error *err);
