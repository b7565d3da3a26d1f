/* Copies rows from one profile to another, with only the stacks and frames that they need. */
#pragma once

#include "model/profile.h"

struct row_copier;

struct row_copier *row_copier_new(struct profile *to, const struct profile *from) NEVER_NULL;
void row_copier_free(struct row_copier *copier);
/* Copies a row of `from` into a slice of `to`, with its value for each event of `to`. An event that
 * `to` counts in samples gets no weights. A row with nothing of these events is skipped. Fails as
 * row_table_add does. */
bool row_copier_add(struct row_copier *copier, size_t number, uint32_t slice, struct error *err);
/* The same, into a row whose stack is already one of `to`. */
bool row_copier_add_as(struct row_copier *copier, size_t number, struct row row, struct error *err);
/* The number in `to` of a frame of `from`. */
uint32_t row_copier_frame(struct row_copier *copier, uint32_t number);

/* A profile without rows, that has the other's events, origin, quality, facts, notes and length of
 * slice. The host's counters are left out: they describe exactly the samples that the other has. */
struct profile *profile_new_like(const struct profile *other) NEVER_NULL;
