/* Functions whose code is the same, and which the compiler or linker folded into one. Each keeps
 * its symbol, but the inlined frames that DWARF gives for the code are those of only one. */
#pragma once

#include "collector/symbolize/lookup.h"
#include "collector/symbolize/symbol_table.h"

#include <elfutils/libdw.h>

/* Call after inlines_find. Settles each answer in folded code, so that it keeps DWARF's name, and
 * sets its `folded_with`. `symbols` has one for each address. `code` is the file that was mapped.
 */
void folded_settle(Elf *code, Dwarf *dwarf, const struct symbol *symbols, struct lookup *lookup);
