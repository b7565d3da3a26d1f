/* Finds a function of Python, Java or JavaScript under a name other than the one that is shown. */
#pragma once

#include "analyzer/query/groups.h"
#include "model/profile.h"

/* Sets the role of each such frame to GROUP_ENTERS. `roles` has the exact matches already. */
void runtime_match(const struct profile *profile, const char *typed, enum group_role *roles);
