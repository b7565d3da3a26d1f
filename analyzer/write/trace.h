/* Chrome's trace event format, for Perfetto: each thread's stacks in the order of time. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* Fails if the profile has no exact times. */
bool trace_check(const struct profile *profile, struct error *err);
/* Of the counted event. */
void trace_write(const struct profile *profile, FILE *stream);
