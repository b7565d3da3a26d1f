/* The files that a verb's operands stand for: a directory stands for the profiles in it. */
#pragma once

#include "cli/time_span.h"

struct input_file {
    char *path;
    bool is_listed; /* found in a directory, and not named by the user */
};

struct input_files {
    ARRAY(struct input_file) list;
};

/* Lists a directory's profiles in the order of their numbers, but for those that were written
 * before the span began. Fails if it has none at all. */
bool input_files_add(struct input_files *files, const char *operand, struct time_span span,
                     struct error *err);
/* The position of the first file after `position` that is not of the same numbered series. */
size_t input_files_skip_series(const struct input_files *files, size_t position);
void input_files_release(struct input_files *files);
