/* Folded stacks: "root;...;leaf COUNT", a line for each, sorted bytewise. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

#include <stdio.h>

enum folded_count {
    FOLDED_USUAL, /* samples, or the time blocked for an off-CPU profile */
    FOLDED_SAMPLES,
    FOLDED_WEIGHT,
};

/* Stops at the first write that fails; the stream's error flag tells. */
void folded_write(const struct profile *profile, enum folded_count count, FILE *stream);
/* If FOLDED_USUAL would move some function's share by a point or more from that of a report, which
 * goes by weight, appends a note that says so and returns true. */
bool folded_distorts(const struct profile *profile, struct text *note);
