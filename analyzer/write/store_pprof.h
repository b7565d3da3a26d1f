/* A profile as Pyroscope and Parca want it: plain pprof by function, with time in nanoseconds, and
 * within Pyroscope's default limits. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

/* The label __name__, under which a store files this kind of profile. */
const char *store_profile_name(const struct profile *profile);
/* Appends gzipped pprof of the rows that are `wanted`. */
void store_pprof_write(const struct profile *profile, const bool *wanted, struct text *bytes);
