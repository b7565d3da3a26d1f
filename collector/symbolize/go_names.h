/* Names Go code from the table that its runtime uses for tracebacks, which stripping leaves. */
#pragma once

#include "collector/elf/image.h"
#include "collector/symbolize/lookup.h"

/* Settles the answers of the addresses that the table covers, if the file has one. An address
 * whose inlined calls cannot be read is left to DWARF, if the file `has_dwarf`. */
void go_names_find(struct image *image, bool has_dwarf, struct lookup *lookup);
