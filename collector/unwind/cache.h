/* Remembers the rule for each place in the code at which a frame has stood. */
#pragma once

#include "collector/unwind/tables.h"
#include "model/hash_index.h"

struct site {
    struct module *module;
    uint64_t address; /* the module's own: the next instruction, or a return address */
    bool at_call;
    bool generated; /* in memory that a compiler can write again */
    bool checked;   /* `returned_to` has been looked up */
    bool returned_to;
    uint32_t made; /* by the cache's clock */
    struct rule rule;
};

/* All zeros is empty. */
struct site_cache {
    ARRAY(struct site) sites;
    struct hash_index index;
    ARRAY(struct tables *) tables; /* by module id */
    uint32_t clock;                /* counts walks */
};

void site_cache_release(struct site_cache *cache);

/* Call before each walk. */
void site_cache_tick(struct site_cache *cache);
/* The result is good until the next call. */
struct site *site_cache_find(struct site_cache *cache, struct module *module, uint64_t address,
                             bool at_call);
struct tables *site_cache_tables(struct site_cache *cache, struct module *module);

/* Whether a function can return to the site. */
bool site_is_returned_to(struct site *site);
