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

/* Ascending, without overlaps. All zeros is empty. */
struct address_space {
    ARRAY(struct mapping) mappings;
};

/* NULL if nothing executable is mapped there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* Replaces whatever the mapping overlaps. */
void address_space_map(struct address_space *space, struct mapping mapping);
/* Replaces the contents of `space`. */
void address_space_copy(struct address_space *space, const struct address_space *source);
void address_space_release(struct address_space *space);
