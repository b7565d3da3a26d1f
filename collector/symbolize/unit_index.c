#include "collector/symbolize/unit_index.h"

#include "collector/elf/dwarf_bytes.h"
#include "model/base/pair_set.h"

#include <stdlib.h>

enum {
    RANGE_LIMIT = 8 << 20, /* units can share a list, so the file's size does not bound them */
};

static bool is_kept(uint64_t start, uint64_t end)
{
    return dwarf_address_is_kept(start) && start < end;
}

bool code_range_next(struct code_range *range, Dwarf_Die *entry)
{
    do {
        range->position =
            range->split
                ? split_dwarf_ranges(range->split, entry, range->position, &range->base,
                                     &range->start, &range->end)
                : dwarf_ranges(entry, range->position, &range->base, &range->start, &range->end);
    } while (range->position > 0 && !is_kept(range->start, range->end));
    return range->position > 0;
}

struct search {
    const struct lookup *lookup;
    Dwarf_Off *units;
    size_t left; /* addresses without a unit */
    ARRAY(Dwarf_Off) listed;
};

static void assign(struct search *search, uint64_t start, uint64_t end, Dwarf_Off unit)
{
    const struct lookup *lookup = search->lookup;
    for (size_t i = naming_first_from(lookup->namings, lookup->count, start);
         i < lookup->count && lookup->namings[i].address < end; i++) {
        if (search->units[i] == NO_UNIT && !lookup->answers[i].settled) {
            search->units[i] = unit;
            search->left--;
        }
    }
}

/* A unit's part of .debug_aranges. libdw would read the header of every unit along with these. */
static void search_listed(struct search *search, struct bytes *rest)
{
    const uint8_t *first = rest->start;
    unsigned offset_size = 0;
    struct bytes list = dwarf_take_table(rest, &offset_size);
    uint64_t version = bytes_take_number(&list, 2);
    uint64_t unit = bytes_take_number(&list, offset_size);
    uint64_t width = bytes_take_number(&list, 1);
    uint64_t segment_width = bytes_take_number(&list, 1);
    if (!list.start || version != 2 || (width != 4 && width != 8) || segment_width != 0) {
        return;
    }
    bytes_take(&list, -(uint64_t)(list.start - first) % (2 * width));
    while (list.size >= 2 * width) {
        uint64_t start = bytes_take_number(&list, width);
        uint64_t end = start + bytes_take_number(&list, width);
        if (is_kept(start, end)) {
            assign(search, start, end, unit);
            ARRAY_PUSH(search->listed, unit);
        }
    }
}

/* clang and Go write no .debug_aranges, and one program can mix their units with gcc's. */
static bool search_unlisted(struct search *search, Dwarf *dwarf)
{
    Dwarf_Die entry;
    Dwarf_CU *unit = NULL;
    int status = 0;
    size_t ranges = 0;
    struct pair_set listed = {0};
    for (size_t i = 0; i < search->listed.count; i++) {
        pair_set_add(&listed, search->listed.items[i], 0);
    }
    while (search->left > 0 &&
           (status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL)) == 0) {
        Dwarf_Off offset = dwarf_dieoffset(&entry) - dwarf_cuoffset(&entry);
        uint32_t id = 0;
        if (pair_set_find(&listed, offset, 0, &id)) {
            continue;
        }
        struct code_range range = {0};
        while (ranges++ < RANGE_LIMIT && code_range_next(&range, &entry)) {
            assign(search, range.start, range.end, offset);
        }
    }
    pair_set_release(&listed);
    return status >= 0;
}

bool unit_index_find(const struct dwarf_view *view, const struct lookup *lookup, Dwarf_Off *units)
{
    struct search search = {.lookup = lookup, .units = units};
    for (size_t i = 0; i < lookup->count; i++) {
        units[i] = NO_UNIT;
        search.left += !lookup->answers[i].settled;
    }
    for (struct bytes rest = dwarf_view_bytes(view, ".debug_aranges");
         search.left > 0 && rest.size > 0;) {
        search_listed(&search, &rest);
    }
    bool sound = search.left == 0 || search_unlisted(&search, dwarf_view_dwarf(view));
    free(search.listed.items);
    return sound;
}
