#include "collector/elf/address_space.h"

#include <stdlib.h>
#include <string.h>

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    size_t high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t at = first_ending_after(space, address);
    if (at == space->mappings.count || space->mappings.items[at].start > address) {
        return NULL;
    }
    return &space->mappings.items[at];
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end) {
        return;
    }
    ARRAY_RESERVE(space->mappings, space->mappings.count + 2);
    struct mapping *items = space->mappings.items;
    size_t first = first_ending_after(space, mapping.start);
    size_t past = first;
    while (past < space->mappings.count && items[past].start < mapping.end) {
        past++;
    }

    struct mapping pieces[3];
    size_t count = 0;
    if (first < past && items[first].start < mapping.start) {
        pieces[count] = items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < past && items[past - 1].end > mapping.end) {
        pieces[count] = items[past - 1];
        pieces[count++].start = mapping.end;
    }
    memmove(items + first + count, items + past, (space->mappings.count - past) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count += count - (past - first);
}

void address_space_copy(struct address_space *space, const struct address_space *source)
{
    space->mappings.count = 0;
    for (size_t i = 0; i < source->mappings.count; i++) {
        ARRAY_PUSH(space->mappings, source->mappings.items[i]);
    }
}

void address_space_release(struct address_space *space)
{
    free(space->mappings.items);
    *space = (struct address_space){0};
}
