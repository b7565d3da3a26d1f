/* The flame graph: one file that needs no network, and carries its profile. */
#pragma once

#include "analyzer/flame/svg_options.h"
#include "model/profile.h"

#include <stdio.h>

void svg_write(const struct profile *profile, const struct svg_options *options, FILE *stream);
/* The differential graph. */
void svg_write_diff(const struct profile *before, const struct profile *after,
                    const struct svg_options *options, FILE *stream);
