/* How the kernel's symbols are shown, whichever way they were found. */
#pragma once

#include "model/profile.h"

/* The bytes before a function never run, but a call that ends the function above returns there. */
bool kernel_symbol_is_padding(const char *name);
/* Of the names at one address the first is shown, unless it is one of these and another is not. */
bool kernel_symbol_gives_way(const char *name);

/* `module` is in brackets, or NULL where none was given. */
struct frame kernel_symbol_frame(struct profile *profile, const char *name, const char *module);
