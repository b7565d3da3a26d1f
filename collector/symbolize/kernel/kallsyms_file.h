/* Reads /proc/kallsyms, or a copy of it, in one pass and without keeping it. */
#pragma once

#include "collector/symbolize/naming.h"

/* False if the first lines give every address as zero. */
bool kallsyms_file_shows_addresses(int descriptor);

/* The address of one of the kernel's own symbols. Reads only as far as its line. 0 if the file
 * lacks the symbol, or hides its address. */
uint64_t kallsyms_file_address(const char *path, const char *symbol);

/* Sets `frames[i]` for `namings[i]`, where it has no name yet and the file has one. */
void kallsyms_file_name(int descriptor, const struct naming *namings, size_t count,
                        struct profile *profile, struct frame *frames);

/* Visits the kernel's own code symbols, in the order of their addresses, which may be hidden. */
void kallsyms_file_visit(const char *path,
                         void (*visit)(void *context, const char *name, uint64_t address),
                         void *context);
