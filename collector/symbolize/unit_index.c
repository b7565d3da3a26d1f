#include "collector/symbolize/unit_index.h"

#include "model/base/pair_set.h"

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
    struct pair_set listed;
};

static void assign(struct search *search, uint64_t start, uint64_t end, Dwarf_Off unit)
{
    const struct lookup *lookup = search->lookup;
    for (size_t i = naming_first_from(lookup->namings, lookup->count, start);
         i < lookup->count && lookup->namings[i].address < end; i++) {
        if (!search->units[i] && !lookup->answers[i].settled) {
            search->units[i] = unit;
            search->left--;
        }
    }
}

static void search_table(struct search *search, Dwarf *dwarf)
{
    Dwarf_Aranges *table = NULL;
    size_t count = 0;
    if (dwarf_getaranges(dwarf, &table, &count) != 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start = 0;
        Dwarf_Word length = 0;
        Dwarf_Off unit = 0;
        if (dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &length, &unit) == 0 &&
            is_kept(start, start + length)) {
            assign(search, start, start + length, unit);
            pair_set_add(&search->listed, unit, 0);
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
    while (search->left > 0 &&
           (status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL)) == 0) {
        Dwarf_Off offset = dwarf_dieoffset(&entry);
        uint32_t id = 0;
        if (pair_set_find(&search->listed, offset, 0, &id)) {
            continue;
        }
        struct code_range range = {0};
        while (ranges++ < RANGE_LIMIT && code_range_next(&range, &entry)) {
            assign(search, range.start, range.end, offset);
        }
    }
    return status >= 0;
}

bool unit_index_find(Dwarf *dwarf, const struct lookup *lookup, Dwarf_Off *units)
{
    struct search search = {.lookup = lookup, .units = units};
    for (size_t i = 0; i < lookup->count; i++) {
        search.left += !lookup->answers[i].settled;
    }
    search_table(&search, dwarf);
    bool sound = search_unlisted(&search, dwarf);
    pair_set_release(&search.listed);
    return sound;
}
