/* The further files from which a module's names come, opened when first needed. */
#pragma once

#include "collector/elf/dwarf_view.h"
#include "collector/elf/module.h"
#include "collector/symbolize/lookup.h"

/* All zeros is not yet opened. */
struct name_sources {
    bool opened;
    struct image mini;   /* MiniDebugInfo */
    struct image shared; /* what dwz moved out of the debug file */
    bool lacks_shared;
    bool damaged; /* there is DWARF, and it cannot be read */
};

/* May download. Afterwards module_debug_elf gives what was downloaded. */
void name_sources_open(struct module *module);
/* As inlines_find, from the module's DWARF if it has any, which is in memory only meanwhile. */
void name_sources_find_inlines(struct module *module, struct lookup *lookup);
void name_sources_release(struct module *module);
