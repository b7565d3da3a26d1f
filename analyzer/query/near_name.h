/* Finds the name to suggest in "did you mean". */
#pragma once

#include "model/profile.h"

/* The profile's name that a mistyped one may have meant, or NULL. */
const char *near_name(const struct profile *profile, const char *name);
