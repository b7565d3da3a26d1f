/* How far to trust a profile, in one line that goes wherever its numbers go. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

/* Appends "9,874 samples: 0 lost, 0.0% incomplete, 0.1% unknown, kernel stacks included". */
void trust_line(const struct profile *profile, struct text *line);
