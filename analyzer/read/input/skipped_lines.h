/* The lines of a text input that were not understood. None is dropped in silence. */
#pragma once

#include "model/base/span.h"
#include "model/profile.h"

enum {
    PASSED_OVER_LISTED = 10,
    PASSED_OVER_QUOTED = 60,
};

/* All zeros is none. */
struct passed_over {
    uint64_t count;
    uint64_t numbers[PASSED_OVER_LISTED];
    char first[PASSED_OVER_QUOTED + sizeof "..."];
};

void passed_over_add(struct passed_over *passed, uint64_t number, struct span line);
/* Fails where they outnumber the lines that were understood: the result would be a guess. */
bool passed_over_check(const struct passed_over *passed, uint64_t understood, struct error *err);
/* Adds a note with their count and numbers, if there were any. */
void passed_over_note(const struct passed_over *passed, struct profile *profile);
