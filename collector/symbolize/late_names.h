/* Names the frames that another profiler saved as a file, a build id and an address. */
#pragma once

#include "model/profile.h"

/* Those frames are the user frames that have a build id, and their addresses count from the file's
 * first segment. The rows and the log move to named stacks, and the old ones are left unused. */
void late_names_add(struct profile *profile);
