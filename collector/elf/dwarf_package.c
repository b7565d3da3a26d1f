#include "collector/elf/dwarf_package.h"

#include <string.h>

enum {
    COLUMN_LIMIT = 16,
};

/* Then come each slot's unit id, each slot's row, each column's section, the rows of offsets and
 * the rows of sizes. Rows count from 1. */
struct index_header {
    uint32_t version;
    uint32_t column_count;
    uint32_t row_count;
    uint32_t slot_count; /* a power of two */
};

/* DW_SECT_*. Before version 5 there are no range lists, and their number means macros. */
static const uint32_t SECTION_NUMBERS[SPLIT_STRINGS] = {
    [SPLIT_INFO] = 1, [SPLIT_ABBREV] = 3, [SPLIT_STRING_OFFSETS] = 6, [SPLIT_RANGE_LISTS] = 8};

/* 0 if the unit has none. */
static uint32_t find_row(struct bytes slots, uint64_t slot_count, uint64_t unit_id)
{
    uint64_t step = unit_id >> 32 | 1;
    for (uint64_t tried = 0; tried < slot_count; tried++) {
        uint64_t slot = (unit_id + tried * step) & (slot_count - 1);
        uint32_t row = bytes_u32(slots, slot_count * 8 + slot * 4);
        if (row == 0 || bytes_u64(slots, slot * 8) == unit_id) {
            return row;
        }
    }
    return 0;
}

static bool narrow(struct bytes *section, uint32_t offset, uint32_t size)
{
    *section = bytes_from(*section, offset);
    if (size > section->size) {
        return false;
    }
    section->size = size;
    return true;
}

bool dwarf_package_narrow(struct bytes index, uint64_t unit_id,
                          struct bytes sections[SPLIT_SECTION_COUNT])
{
    struct index_header header;
    if (index.size < sizeof header) {
        return false;
    }
    memcpy(&header, index.start, sizeof header);
    struct bytes slots = bytes_from(index, sizeof header);
    struct bytes columns = bytes_from(slots, (uint64_t)header.slot_count * 12);
    uint64_t row_size = (uint64_t)header.column_count * 4;
    if ((header.version != 2 && header.version != 5) || header.column_count > COLUMN_LIMIT ||
        !columns.start || columns.size < row_size * (1 + 2 * (uint64_t)header.row_count)) {
        return false;
    }
    uint64_t row = find_row(slots, header.slot_count, unit_id);
    bool sound = row > 0 && row <= header.row_count;
    for (size_t i = 0; sound && i < SPLIT_STRINGS; i++) {
        uint64_t cell = 0;
        while (cell < row_size && bytes_u32(columns, cell) != SECTION_NUMBERS[i]) {
            cell += 4;
        }
        if (cell == row_size || (i == SPLIT_RANGE_LISTS && header.version < 5)) {
            sections[i] = (struct bytes){0};
        } else {
            sound = narrow(&sections[i], bytes_u32(columns, row * row_size + cell),
                           bytes_u32(columns, (header.row_count + row) * row_size + cell));
        }
    }
    return sound;
}
