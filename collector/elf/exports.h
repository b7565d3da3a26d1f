/* The symbols that a module defines for the dynamic linker. Stripping leaves them in place. */
#pragma once

#include "collector/elf/module.h"

struct exported {
    const char *name;
    uint64_t address; /* the module's own; module_read gives a variable's first value */
    uint64_t size;
};

/* Calls `visit` for each, until it returns false. */
void exports_visit(struct module *module, bool (*visit)(void *context, struct exported symbol),
                   void *context);
/* Its address is 0 if there is none of that name. Reads the whole table. */
struct exported exports_find(struct module *module, const char *name);
/* The same, or else one that is not exported, if the file is not stripped. */
struct exported exports_find_any(struct module *module, const char *name);
