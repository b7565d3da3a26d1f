/* The ways in which two sets of profiles may not be comparable. */
#pragma once

#include "model/profile.h"

struct warnings {
    char **items; /* sentences */
    size_t count;
    size_t capacity;
};

/* The first `before_count` profiles are the side before. */
struct warnings warnings_find(const struct profile *const *profiles, size_t before_count,
                              size_t count);
void warnings_release(struct warnings *warnings);

/* A sentence for the caller to free, or NULL if the two may be of one event. */
char *warning_of_events(const struct profile *one, const struct profile *other);
