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
/* Copies an entry of the log of `from`, with its waker, unless `to` lacks its event. The caller
 * may have changed its time, and sorts the log if that changes the order. */
void row_copier_log(struct row_copier *copier, struct log_entry entry);
void row_copier_line(struct row_copier *copier, struct stack_value line);
/* The number in `to` of a frame, or of a stack, of `from`. */
uint32_t row_copier_frame(struct row_copier *copier, uint32_t number);
uint32_t row_copier_stack(struct row_copier *copier, uint32_t stack);

/* A profile without rows or a log, that has the other's events, origin, quality, facts, notes and
 * length of slice. The host's counters are left out: they describe exactly the samples that the
 * other has. */
struct profile *profile_new_like(const struct profile *other) NEVER_NULL;
/* Leaves a part only its own CPU time. Otherwise a share of the part would be multiplied
 * by the time of the whole. */
void profile_scale_cpu_time(struct profile *part, const struct profile *whole);
