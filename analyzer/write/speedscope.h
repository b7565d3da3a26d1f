/* speedscope's JSON: one sampled profile, with an entry for each distinct stack. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

void speedscope_write(const struct profile *profile, FILE *stream);
