/* Folded stacks: "root;...;leaf COUNT", a line for each, sorted bytewise. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

enum folded_count {
    FOLDED_USUAL, /* samples, or the time blocked for an off-CPU profile */
    FOLDED_WEIGHT,
};

/* Stops at the first write that fails; the stream's error flag tells. */
void folded_write(const struct profile *profile, enum folded_count count, FILE *stream);
