/* Loads the inputs of every verb that reads, applying --event, --weight, --focus and --ignore. */
#pragma once

#include "cli/arguments.h"
#include "model/profile.h"

/* For a verb's `shared_flags`. */
extern const struct flag input_flags[];

struct profile *inputs_load(const struct arguments *arguments, const char *path, struct error *err);
/* All operands as one profile; standard input when there are none. */
struct profile *inputs_load_merged(const struct arguments *arguments, struct error *err);
