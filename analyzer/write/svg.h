/* The flame graph: one file that needs no network, and carries its profile. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* All zeros is the default graph. */
struct svg_options {
    const char *title;
};

void svg_write(const struct profile *profile, const struct svg_options *options, FILE *stream);
/* The differential graph. */
void svg_write_diff(const struct profile *before, const struct profile *after,
                    const struct svg_options *options, FILE *stream);
