/* Keeps the names of addresses from one interval of a series to the next. Child processes share the
 * cache, and must use it one at a time. Its size is fixed, and when it is full it starts afresh. */
#pragma once

#include "collector/symbolize/lookup.h"

struct name_cache;

struct name_cache *name_cache_new(void) NEVER_NULL;
void name_cache_free(struct name_cache *cache);

/* `source` stands for all the files that the names come from. */

/* Gives each unsettled address that was kept its answer, and settles it. */
void name_cache_recall(const struct name_cache *cache, uint64_t source, struct lookup *lookup);
/* Keeps the answer of one address. */
void name_cache_keep(struct name_cache *cache, uint64_t source, const struct lookup *lookup,
                     size_t index);
