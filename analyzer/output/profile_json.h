/* What reports and diffs say in JSON of a profile as a whole. */
#pragma once

#include "model/profile.h"

#include <jansson.h>

/* A new object with the profile's totals, and how far to trust them. */
json_t *profile_json(const struct profile *profile, const char *file);
