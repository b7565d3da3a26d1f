/* What a recording ends with. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* The trust line and the notes, to standard error. */
void summary_print_trust(const struct profile *profile);
/* One more note, if the usual counts of folded stacks would mislead. */
void summary_print_folded_note(const struct profile *profile);
/* The ten hottest functions and the doctor's top finding. `path` is where the profile was saved,
 * or NULL. */
void summary_print_hottest(const struct profile *profile, const char *path, FILE *stream);
