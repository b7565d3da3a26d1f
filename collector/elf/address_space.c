#include "collector/elf/address_space.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECENT_COUNT = 64,
    RECENT_SHIFT = 16, /* addresses within 64 KiB share a slot */
};

/* Ranges that overlap compare as equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct mapping *one = left;
    const struct mapping *other = right;
    return (one->start >= other->end) - (one->end <= other->start);
}

static struct mapping *any_overlap(const struct address_space *space, uint64_t start, uint64_t end)
{
    struct mapping range = {.start = start, .end = end};
    void *node = start < end ? tfind(&range, &space->tree, compare_ranges) : NULL;
    return node ? *(struct mapping **)node : NULL;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    if (!space->recent) {
        return NULL;
    }
    const struct mapping **slot = &space->recent[(address >> RECENT_SHIFT) % RECENT_COUNT];
    if (!*slot || address < (*slot)->start || address >= (*slot)->end) {
        *slot = any_overlap(space, address, address + 1);
    }
    return *slot;
}

const struct mapping *address_space_first(const struct address_space *space, uint64_t start,
                                          uint64_t end)
{
    const struct mapping *first = NULL;
    for (const struct mapping *lower; (lower = any_overlap(space, start, end));) {
        first = lower;
        end = lower->start;
    }
    return first;
}

struct mapping mapping_within(struct mapping mapping, uint64_t start, uint64_t end)
{
    mapping.start = mapping.start > start ? mapping.start : start;
    mapping.end = mapping.end < end ? mapping.end : end;
    return mapping;
}

static void insert(struct address_space *space, struct mapping mapping)
{
    struct mapping *copy = memory_new(1, sizeof *copy);
    *copy = mapping;
    if (!space->recent) {
        space->recent = memory_new(RECENT_COUNT, sizeof(struct mapping *));
    }
    if (!tsearch(copy, &space->tree, compare_ranges)) {
        out_of_memory();
    }
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end) {
        return;
    }
    for (struct mapping *old; (old = any_overlap(space, mapping.start, mapping.end));) {
        struct mapping below = *old;
        struct mapping above = *old;
        tdelete(old, &space->tree, compare_ranges);
        free(old);
        memset(space->recent, 0, RECENT_COUNT * sizeof(struct mapping *));
        if (below.start < mapping.start) {
            below.end = mapping.start;
            insert(space, below);
        }
        if (above.end > mapping.end) {
            above.start = mapping.end;
            insert(space, above);
        }
    }
    insert(space, mapping);
}

static void copy_node(const void *node, VISIT visit, void *space)
{
    if (visit == postorder || visit == leaf) {
        insert(space, **(struct mapping *const *)node);
    }
}

void address_space_copy(struct address_space *space, const struct address_space *source)
{
    address_space_release(space);
    twalk_r(source->tree, copy_node, space);
}

void address_space_release(struct address_space *space)
{
    tdestroy(space->tree, free);
    free(space->recent);
    *space = (struct address_space){0};
}
