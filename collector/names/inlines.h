/* Finds in DWARF the functions inlined at some addresses, and the source lines of each. */
#pragma once

#include "collector/names/lookup.h"
#include "collector/names/unit_index.h"

/* Fills the empty answers of the addresses that the units hold. Reads no other unit. */
void inlines_find(Dwarf *dwarf, const struct unit_index *index, struct lookup *lookup);
