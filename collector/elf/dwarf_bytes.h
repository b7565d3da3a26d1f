/* What the tables of DWARF that we read ourselves have in common. */
#pragma once

#include "collector/elf/bytes.h"

/* A table begins with its length, which also tells the width of its offsets. */
static inline struct bytes dwarf_take_table(struct bytes *rest, unsigned *offset_size)
{
    uint64_t length = bytes_take_number(rest, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return bytes_take(rest, length == UINT32_MAX ? bytes_take_number(rest, 8) : length);
}

/* Linkers put the code that they discard at 0, 1, -1 or -2, from where it would cover code that
 * they kept. */
static inline bool dwarf_address_is_kept(uint64_t address)
{
    return address > 1 && address < UINT64_MAX - 1;
}
