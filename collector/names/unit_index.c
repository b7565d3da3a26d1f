#include "collector/names/unit_index.h"

#include "model/pair_set.h"

#include <stdlib.h>

enum {
    RANGE_LIMIT = 8 << 20, /* units can share a list, so the file's size does not bound them */
};

/* Linkers put the code that they discard at 0 or 1, from where it would cover code that they kept.
 */
static bool is_kept(uint64_t start, uint64_t end)
{
    return start > 1 && start < end;
}

bool code_range_next(struct code_range *range, Dwarf_Die *entry)
{
    do {
        range->position =
            dwarf_ranges(entry, range->position, &range->base, &range->start, &range->end);
    } while (range->position > 0 && !is_kept(range->start, range->end));
    return range->position > 0;
}

static void read_table(struct unit_index *index, Dwarf *dwarf, struct pair_set *listed)
{
    Dwarf_Aranges *table = NULL;
    size_t count = 0;
    if (dwarf_getaranges(dwarf, &table, &count) != 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct unit_range range = {0};
        Dwarf_Word length = 0;
        if (dwarf_getarangeinfo(dwarf_onearange(table, i), &range.start, &length, &range.unit) ==
                0 &&
            is_kept(range.start, range.start + length)) {
            range.end = range.start + length;
            ARRAY_PUSH(index->ranges, range);
            pair_set_add(listed, range.unit, 0);
        }
    }
}

/* clang and Go write no .debug_aranges, and one program can mix their units with gcc's. */
bool unit_index_read(struct unit_index *index, Dwarf *dwarf)
{
    struct pair_set listed = {0};
    read_table(index, dwarf, &listed);
    Dwarf_Die entry;
    Dwarf_CU *unit = NULL;
    int status = 0;
    while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL)) == 0) {
        Dwarf_Off offset = dwarf_dieoffset(&entry);
        uint32_t id = 0;
        if (pair_set_find(&listed, offset, 0, &id)) {
            continue;
        }
        struct code_range range = {0};
        while (index->ranges.count < RANGE_LIMIT && code_range_next(&range, &entry)) {
            ARRAY_PUSH(index->ranges, (struct unit_range){range.start, range.end, offset});
        }
    }
    pair_set_release(&listed);
    return status > 0;
}

void unit_index_release(struct unit_index *index)
{
    free(index->ranges.items);
    *index = (struct unit_index){0};
}
