/* Which of a profile's stacks and names have samples of the counted event. Its tables also hold
 * those that only its other events have, and no answer may show these. */
#pragma once

#include "model/profile.h"

/* For each stack: whether it was sampled, or calls one that was. The caller frees it. */
bool *sampled_stacks(const struct profile *profile);
/* For each frame: whether it is the profile_first_alike of a frame in a sampled stack. A loop over
 * these meets every sampled name, without meeting each of its addresses. The caller frees it. */
bool *sampled_symbols(const struct profile *profile);
/* The command name that all sampled threads share; NULL if they have none, or several. */
const char *sampled_command(const struct profile *profile);
