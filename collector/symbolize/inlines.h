/* Finds in DWARF the functions inlined at some addresses, and the source lines of each. */
#pragma once

#include "collector/elf/split_dwarf.h"
#include "collector/symbolize/lookup.h"

/* Fills the empty answers of the addresses that some unit holds, and reads no other unit. False if
 * it met damage. */
bool inlines_find(struct dwarf_view *view, struct split_dwarf *split, struct lookup *lookup);
