/* Cuts the stacks that are deeper than a file may hold, so that all that we write can be read. */
#pragma once

#include "model/profile.h"

/* Returns NULL if no stack is deeper than PROFILE_DEPTH_LIMIT. Otherwise returns a new profile, in
 * which each such stack is marked incomplete and keeps its command and its innermost frames. */
struct profile *depth_cut(const struct profile *profile);
