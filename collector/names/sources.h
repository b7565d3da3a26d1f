/* The files from which a module's names come, opened when first needed and kept for the next time.
 */
#pragma once

#include "collector/module.h"
#include "collector/names/dwarf_view.h"
#include "collector/names/unit_index.h"

/* All zeros is not yet opened. */
struct name_sources {
    bool opened;
    struct image mini;   /* MiniDebugInfo */
    struct image shared; /* what dwz moved out of the debug file */
    bool lacks_shared;

    struct dwarf_view *view;
    struct dwarf_view *shared_view;
    struct unit_index units;
    bool damaged; /* there is DWARF, and it cannot be read */
};

/* May download. Afterwards module_debug_elf gives what was downloaded. */
void name_sources_open(struct module *module);
/* NULL if there is none. Follow with name_sources_rest. */
Dwarf *name_sources_dwarf(struct module *module);
/* Drops the module's DWARF, unless there is memory to keep it. */
void name_sources_rest(struct module *module);
void name_sources_release(struct module *module);
