/* Infers a profile's quality from its names and counts, for formats that do not record it. */
#pragma once

#include "model/profile.h"

/* Flags the rows that hold "[incomplete]" or "[unknown]", and notices kernel frames. What no name
 * shows stays unknown, since the tool that wrote the input may not mark it. */
void infer_quality(struct profile *profile);

/* The greatest number that divides every row's samples; 0 without rows. */
uint64_t common_factor_of_counts(const struct profile *profile);
/* stackcollapse-perf.pl and inferno add up periods and call them samples. Adds a note where that
 * shows, since a million times too many samples make every difference look significant. */
void infer_periods(struct profile *profile);
/* offcputime and its like give microseconds where other tools give samples, and not always under a
 * heading. Adds a note if the stacks are those of threads that left the CPU. */
void infer_waits(struct profile *profile);
