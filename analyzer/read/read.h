/* Reads a profile in any format that the analyzer knows, recognised by its content. The table in
 * read.c lists the readers. perf.data is not among them, since it needs the collector's unwinder:
 * a caller that can read it asks read_is_perf_data first. */
#pragma once

#include "analyzer/read/input/input.h"
#include "analyzer/read/input/reading.h"

/* "-" is standard input. An error names the file, the place and the cause. Lines that were skipped
 * are in the profile's notes. A profile without samples is an error. */
struct profile *read_profile(const char *path, const struct read_options *options,
                             struct error *err);
/* These two do the same, but their errors do not name a file. */
struct profile *read_profile_bytes(struct span bytes, const struct read_options *options,
                                   struct error *err);
struct profile *read_input(struct input *input, const struct read_options *options,
                           struct error *err);

/* `head` is from input_head. */
bool read_is_perf_data(struct span head);
/* Fails if the profile has no samples. */
bool read_check_samples(const struct profile *profile, struct error *err);
