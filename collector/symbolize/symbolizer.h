/* Turns addresses in modules into a profile's frames. Each distinct address is asked for once, and
 * all those of a module are asked for together. */
#pragma once

#include "collector/elf/module_set.h"
#include "collector/symbolize/name_cache.h"

struct symbolizer;

/* What outlasts the symbolizer of each interval in a series. Either may be NULL. */
struct naming_caches {
    struct name_cache *names;
    struct section_cache *sections;
};

/* Borrows the modules. */
struct symbolizer *symbolizer_new(struct module_set *modules);
/* Borrows the caches. */
void symbolizer_use_caches(struct symbolizer *symbolizer, struct naming_caches caches);
void symbolizer_free(struct symbolizer *symbolizer);

/* `namings` are ascending and distinct. Appends the profile's frames to `list`. They have the
 * address and the build id only if the module's ELF file is at hand. */
void symbolizer_name(struct symbolizer *symbolizer, uint32_t module_id, struct naming *namings,
                     size_t count, struct profile *profile, struct frame_list *list);

/* Call once the named profile has its rows. Notes which files lack names and what to install, for
 * the few in which that touches the most samples. */
void symbolizer_note_missing(struct symbolizer *symbolizer, struct profile *profile);
