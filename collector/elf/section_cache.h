/* Keeps inflated sections in a file without a name, so that a series inflates each only once, and
 * holds no memory for it. Child processes share the cache, and must use it one at a time. */
#pragma once

#include "collector/elf/section.h"

struct section_cache;

/* The file is in the directory, and takes at most a tenth of the space that is free there. NULL if
 * it cannot be made, or would be in memory. */
struct section_cache *section_cache_new(const char *directory);
void section_cache_free(struct section_cache *cache);

/* As section_read. `cache` may be NULL. */
struct section section_cache_read(struct section_cache *cache, Elf *elf, const char *name);
/* Gives back the space of the sections that were not read for an hour before `now_ns`, and of
 * all if the disk is filling up. None that was read from the cache may be in use. */
void section_cache_expire(struct section_cache *cache, uint64_t now_ns);
