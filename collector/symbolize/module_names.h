/* What naming keeps for one module: the further files that its names come from, opened when first
 * needed, and what went wrong with them. */
#pragma once

#include "collector/elf/debuginfod.h"
#include "collector/elf/module.h"
#include "collector/symbolize/lookup.h"
#include "collector/symbolize/symbol_table.h"

/* A function that is shown mangled, or whose code is also another's. */
struct doubtful_name {
    struct frame frame;   /* one of the function's */
    uint32_t folded_with; /* 0 if it is mangled */
};

/* Set `module`, and leave the rest zero. */
struct module_names {
    struct module *module;
    bool opened;
    struct image mini;   /* MiniDebugInfo */
    struct image shared; /* what dwz moved out of the debug file */
    bool lacks_shared;
    char *missing_split; /* a .dwo file that was needed and not found, or NULL */
    bool damaged;        /* there is DWARF, and it cannot be read */

    /* How the last naming went. */
    size_t unnamed_count;                 /* of addresses */
    struct frame unnamed_frame;           /* one of theirs; all have its name and module */
    ARRAY(struct doubtful_name) doubtful; /* may repeat a name */
    bool overwritten;
    bool lacks_sections;
    const char *map_fault; /* NULL if the perf map of anonymous code was read */
};

/* May download. Afterwards module_debug_elf gives what was downloaded. */
void module_names_open(struct module_names *names, struct debuginfod *debuginfod);
/* Once they are open, a number that stands for the files. 0 for a module without a build id. */
uint64_t module_names_source(struct module_names *names);
/* As symbol_table_search, in each of the files. */
void module_names_find_symbols(struct module_names *names, const struct naming *namings,
                               size_t count, struct symbol *symbols);
/* As inlines_find and folded_settle, from the module's DWARF if it has any. The DWARF is freed
 * before it returns. `sections` may be NULL. */
void module_names_find_inlines(struct module_names *names, const struct symbol *symbols,
                               struct section_cache *sections, struct lookup *lookup);
void module_names_release(struct module_names *names);
