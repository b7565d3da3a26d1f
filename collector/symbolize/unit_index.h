/* Which of DWARF's compilation units holds which addresses. */
#pragma once

#include "collector/elf/split_dwarf.h"
#include "collector/symbolize/lookup.h"

#include <elfutils/libdw.h>

#define NO_UNIT UINT64_MAX

/* Sets `units[i]` to the offset of the unit that holds the address, or to NO_UNIT if none does or
 * its answer is settled. False if the units are damaged. */
bool unit_index_find(const struct dwarf_view *view, const struct lookup *lookup, Dwarf_Off *units);

/* One of the ranges of an entry's code. All zeros stands before the first. */
struct code_range {
    const struct split_dwarf *split; /* set it for an entry of its open unit */
    uint64_t start;
    uint64_t end;
    uint64_t base;
    ptrdiff_t position;
};

bool code_range_next(struct code_range *range, Dwarf_Die *entry);
