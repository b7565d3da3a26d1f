/* The frame by which people know a stack. */
#pragma once

#include "model/profile.h"

/* The innermost stack on the way whose leaf is the program's own code, and not the kernel's or a
 * system library's. Failing that, the innermost in user code, or in any; or else STACK_EMPTY. */
uint32_t own_frame_of(const struct profile *profile, uint32_t stack);
