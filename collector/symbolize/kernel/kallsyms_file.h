/* Reads /proc/kallsyms, or a copy of it, in one pass and without keeping it. */
#pragma once

#include "collector/symbolize/symbolizer.h"

/* False if the first lines give every address as zero. */
bool kernel_list_shows_addresses(int descriptor);

/* Sets `frames[i]` for `namings[i]`, where it has no name yet and the list has one. */
void kernel_list_name(int descriptor, const struct naming *namings, size_t count,
                      struct profile *profile, struct frame *frames);
