/* The lines of a text input that were not understood. None is dropped in silence. */
#pragma once

#include "model/base/span.h"
#include "model/profile.h"

enum {
    SKIPPED_LINES_LISTED = 10,
    SKIPPED_BYTES_QUOTED = 60,
};

/* All zeros is none. */
struct skipped_lines {
    uint64_t count;
    uint64_t numbers[SKIPPED_LINES_LISTED];
    char first[SKIPPED_BYTES_QUOTED + sizeof "..."];
};

void skipped_lines_add(struct skipped_lines *skipped, uint64_t number, struct span line);
/* Fails where they outnumber the lines that were understood: the result would be a guess. */
bool skipped_lines_check(const struct skipped_lines *skipped, uint64_t understood,
                         struct error *err);
/* Adds a note with their count and numbers, if there were any. */
void skipped_lines_note(const struct skipped_lines *skipped, struct profile *profile);
