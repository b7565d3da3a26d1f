/* Remembers the rule for each site: an address in the code at which a frame has stood. */
#pragma once

#include "collector/elf/address_space.h"
#include "collector/unwind/tables.h"
#include "model/base/hash_index.h"

struct site {
    struct module *module;
    uint64_t address; /* the module's own: the next instruction, or a return address */
    bool at_call;
    bool generated;    /* in memory that a compiler can write again */
    bool hides_caller; /* the frame is known to have no record, so frame pointers skip its caller */
    bool return_checked; /* `returned_to` has been looked up */
    bool returned_to;
    bool start_checked; /* `starts_thread` has been looked up */
    bool starts_thread;
    uint8_t doublings; /* of its lifetime, if it is generated */
    uint32_t made;     /* by the cache's clock */
    struct rule rule;
};

/* Set `arch`, and leave the rest zero. */
struct rule_cache {
    const struct arch *arch;
    ARRAY(struct site) sites;
    struct hash_index index;
    ARRAY(struct tables *) tables; /* by module id */
    uint32_t clock;                /* counts walks */
    const struct mapping *mapping; /* the last one found in this walk */
};

void rule_cache_release(struct rule_cache *cache);
/* Forgets the modules whose ids are not `used`. */
void rule_cache_keep_only(struct rule_cache *cache, const bool *used);

/* Call before each walk. */
void rule_cache_tick(struct rule_cache *cache);
/* The result is good until the next call. */
struct site *rule_cache_find(struct rule_cache *cache, struct module *module, uint64_t address,
                             bool at_call);
/* As rule_cache_find, for an address in a process. NULL outside every mapping. */
struct site *rule_cache_find_mapped(struct rule_cache *cache, const struct address_space *space,
                                    uint64_t address, bool at_call);
struct tables *rule_cache_tables(struct rule_cache *cache, struct module *module);

/* Whether a function can return to the site. */
bool site_is_returned_to(const struct arch *arch, struct site *site);
/* Whether the site is the C library's call of `main`, or of a thread's function. */
bool site_starts_thread(const struct arch *arch, struct site *site);
/* Whether a chain of frame pointers is whole when it comes to the site. */
bool site_ends_pointer_chain(const struct arch *arch, struct site *site);

/* As `hides_caller`, but not on a tentative rule for generated code: an interpreter's jump to its
 * next instruction looks like a tail call. */
static inline bool site_surely_hides_caller(const struct site *site)
{
    return site->hides_caller && !(site->generated && site->rule.tentative);
}

/* A signal handler and a coroutine return to the start of a function, which no call precedes. */
static inline struct code_address site_code_address(const struct site *site)
{
    bool after_call = site->at_call && site->rule.kind != RULE_SIGNAL && !site->rule.at_start;
    return (struct code_address){.module = site->module, .address = site->address - after_call};
}
