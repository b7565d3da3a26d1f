/* The stubs through which calls reach other libraries. They have no symbols of their own. */
#pragma once

#include "collector/elf/image.h"

struct plt_target {
    const char *name;  /* NULL for a function that a resolver in the same file chooses */
    uint64_t resolver; /* whose symbol is then the name */
};

/* False if the address is not in a stub that leads to one function. */
bool plt_find_target(Elf *elf, uint64_t address, struct plt_target *target);
