/* Loads the inputs of every verb that reads, applying `input_flags`.
 * Nothing is printed: what the user should know is in the profile's notes. */
#pragma once

#include "cli/arguments.h"
#include "model/profile.h"

/* For a verb's `shared_flags`. */
extern const struct flag input_flags[];

/* As inputs_load, within the one of several spans of --since and --until that has this number. */
struct profile *inputs_load_span(const struct arguments *arguments, const char *path, size_t span,
                                 struct error *err);
/* A directory stands for the profiles in it, here and below. */
struct profile *inputs_load(const struct arguments *arguments, const char *path, struct error *err);
/* All operands as one profile; standard input when there are none. */
struct profile *inputs_load_merged(const struct arguments *arguments, struct error *err);
/* The same for a verb that has no use for threads, CPUs and times, which may then be missing. */
struct profile *inputs_load_stacks(const struct arguments *arguments, struct error *err);
/* The same for a verb that needs the order of folded stacks' lines. */
struct profile *inputs_load_in_order(const struct arguments *arguments, struct error *err);
/* As inputs_load_merged, but a lone input may be folded stacks with two columns. `before` is then
 * the first, and the result the second; one of them may be empty. Otherwise `before` is NULL. */
struct profile *inputs_load_columns(const struct arguments *arguments, struct profile **before,
                                    struct error *err);
