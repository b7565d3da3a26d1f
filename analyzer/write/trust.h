/* How far to trust a profile, in one line that goes wherever its numbers go. */
#pragma once

#include "model/profile.h"
#include "model/text.h"

/* Appends "9,874 samples: 0 lost, 0.0% incomplete, 0.1% unknown, kernel stacks included". */
void trust_line(const struct profile *profile, struct text *line);
