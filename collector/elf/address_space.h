/* The executable mappings of one process at one time. */
#pragma once

#include "collector/elf/module.h"
#include "model/base/memory.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t bias; /* an address less this is the module's own address */
    struct module *module;
};

/* The part of the mapping that lies in the range. */
struct mapping mapping_within(struct mapping mapping, uint64_t start, uint64_t end);

/* Mappings without overlaps. All zeros is empty. */
struct address_space {
    void *tree;                    /* tsearch's */
    const struct mapping **recent; /* what lookups found last, by a few bits of the address */
};

static inline bool address_space_is_empty(const struct address_space *space)
{
    return !space->tree;
}

/* NULL if nothing executable is mapped there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The lowest mapping that overlaps the range, or NULL. */
const struct mapping *address_space_first(const struct address_space *space, uint64_t start,
                                          uint64_t end);
/* Replaces whatever the mapping overlaps. */
void address_space_map(struct address_space *space, struct mapping mapping);
/* Replaces the contents of `space`. */
void address_space_copy(struct address_space *space, const struct address_space *source);
/* Leaves it empty. */
void address_space_release(struct address_space *space);
