/* Which of DWARF's compilation units holds which addresses. */
#pragma once

#include "model/memory.h"

#include <elfutils/libdw.h>

struct unit_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Off unit; /* the offset of its first entry */
};

/* In no order; they may overlap. All zeros is empty. */
struct unit_index {
    ARRAY(struct unit_range) ranges;
};

/* False if the units are damaged; the index then holds those before the damage. */
bool unit_index_read(struct unit_index *index, Dwarf *dwarf);
void unit_index_release(struct unit_index *index);

/* One of the ranges of an entry's code. All zeros stands before the first. */
struct code_range {
    uint64_t start;
    uint64_t end;
    uint64_t base;
    ptrdiff_t position;
};

bool code_range_next(struct code_range *range, Dwarf_Die *entry);
