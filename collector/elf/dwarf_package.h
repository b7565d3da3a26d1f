/* The index of a .dwp file, which says where each unit's part of each section is. Reads DWARF 5's
 * layout, and the GNU one before it. */
#pragma once

#include "collector/elf/bytes.h"

#include <stdbool.h>

/* The sections of split DWARF that naming needs. */
enum split_section {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STRING_OFFSETS,
    SPLIT_RANGE_LISTS,
    SPLIT_STRINGS, /* all units share it */
    SPLIT_SECTION_COUNT,
};

/* Narrows a package's whole sections to one unit's parts. False if `index`, its .debug_cu_index,
 * lacks the unit or is damaged. */
bool dwarf_package_narrow(struct bytes index, uint64_t unit_id,
                          struct bytes sections[SPLIT_SECTION_COUNT]);
