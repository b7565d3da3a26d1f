/* Where a recording is saved, and what it counts if that is folded stacks. */
#pragma once

#include "analyzer/write/folded.h"

struct record_output {
    const char *path;
    enum folded_count count; /* FOLDED_USUAL for any other form */
};

bool record_output_save(struct record_output output, const struct profile *profile,
                        struct error *err);
/* Follows the trust line: says if the saved counts mislead. */
void record_output_print_note(struct record_output output, const struct profile *profile);
