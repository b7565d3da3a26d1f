/* The ways in which two sets of profiles may not be comparable. */
#pragma once

#include "analyzer/diff/comparison.h"

/* The first `before_count` profiles are the side before. */
void warnings_add(struct comparison *comparison, const struct profile *const *profiles,
                  size_t before_count, size_t count);

/* A sentence for the caller to free, or NULL if the two may be of one event. */
char *warning_of_events(const struct profile *one, const struct profile *other);
