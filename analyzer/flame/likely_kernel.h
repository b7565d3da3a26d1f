/* Tells kernel code by its names, where a profile does not mark it. Good enough for a colour, and
 * never used for a number. */
#pragma once

#include "model/profile.h"

/* By frame: whether its name is only ever seen as, or under, a well-known kernel function. NULL
 * unless the profile has unmarked kernel frames. The caller frees it. */
bool *likely_kernel_frames(const struct profile *profile);
