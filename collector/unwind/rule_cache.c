#include "collector/unwind/rule_cache.h"

#include "collector/unwind/thread_start.h"

#include <stdlib.h>

enum {
    SITE_LIMIT = 60000,        /* then the cache starts again, which bounds its memory */
    GENERATED_LIFETIME = 2048, /* walks, after which generated code is read again */
    MOST_DOUBLINGS = 4,
};

void rule_cache_release(struct rule_cache *cache)
{
    for (size_t i = 0; i < cache->tables.count; i++) {
        tables_free(cache->tables.items[i]);
    }
    free(cache->tables.items);
    free(cache->sites.items);
    hash_index_release(&cache->index);
}

void rule_cache_keep_only(struct rule_cache *cache, const bool *used)
{
    bool forgets = false;
    for (size_t id = 0; id < cache->tables.count; id++) {
        if (!used[id] && cache->tables.items[id]) {
            tables_free(cache->tables.items[id]);
            cache->tables.items[id] = NULL;
            forgets = true;
        }
    }
    size_t count = forgets ? cache->sites.count : 0;
    if (forgets) {
        cache->sites.count = 0;
        hash_index_release(&cache->index);
    }
    for (size_t i = 0; i < count; i++) {
        struct site site = cache->sites.items[i];
        if (used[module_id(site.module)]) {
            hash_index_add(&cache->index, hash_pair((uintptr_t)site.module, site.address),
                           cache->sites.count);
            cache->sites.items[cache->sites.count++] = site;
        }
    }
    cache->mapping = NULL;
}

void rule_cache_tick(struct rule_cache *cache)
{
    cache->clock++;
    cache->mapping = NULL;
    if (cache->sites.count > SITE_LIMIT) {
        cache->sites.count = 0;
        hash_index_release(&cache->index);
    }
}

struct tables *rule_cache_tables(struct rule_cache *cache, struct module *module)
{
    uint32_t id = module_id(module);
    while (cache->tables.count <= id) {
        ARRAY_PUSH(cache->tables, NULL);
    }
    if (!cache->tables.items[id]) {
        cache->tables.items[id] = tables_new(cache->arch, module);
    }
    return cache->tables.items[id];
}

static struct site make_site(struct rule_cache *cache, struct module *module, uint64_t address,
                             bool at_call)
{
    struct site site = {
        .module = module,
        .address = address,
        .at_call = at_call,
        .generated = module_is_anonymous(module),
        .made = cache->clock,
        .rule = tables_find_rule(rule_cache_tables(cache, module), address, at_call),
    };
    rule_find_pushed(&site.rule);
    site.hides_caller = site.rule.kind == RULE_COMPACT ? cache->arch->hides_caller(&site.rule)
                                                       : site.rule.kind == RULE_SIGNAL;
    return site;
}

/* Reads generated code again. Most of it never changes, so a rule that is found again lasts twice
 * as long as before. */
static void refresh(struct rule_cache *cache, struct site *site)
{
    struct site fresh = make_site(cache, site->module, site->address, site->at_call);
    if (fresh.rule.cfa.base == site->rule.cfa.base &&
        fresh.rule.cfa.offset == site->rule.cfa.offset) {
        fresh.doublings = (uint8_t)(site->doublings + (site->doublings < MOST_DOUBLINGS));
    }
    *site = fresh;
}

struct site *rule_cache_find(struct rule_cache *cache, struct module *module, uint64_t address,
                             bool at_call)
{
    uint64_t hash = hash_pair((uintptr_t)module, address);
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&cache->index, &probe, &id);) {
        struct site *site = &cache->sites.items[id];
        if (site->module != module || site->address != address || site->at_call != at_call) {
            continue;
        }
        if (site->generated &&
            (cache->clock - site->made) >> site->doublings > GENERATED_LIFETIME) {
            refresh(cache, site);
        }
        return site;
    }
    hash_index_add(&cache->index, hash, cache->sites.count);
    ARRAY_PUSH(cache->sites, make_site(cache, module, address, at_call));
    return &cache->sites.items[cache->sites.count - 1];
}

struct site *rule_cache_find_mapped(struct rule_cache *cache, const struct address_space *space,
                                    uint64_t address, bool at_call)
{
    uint64_t inside = address - at_call;
    const struct mapping *mapping = cache->mapping;
    if (!mapping || inside < mapping->start || inside >= mapping->end) {
        mapping = address_space_find(space, inside);
        cache->mapping = mapping;
    }
    return mapping ? rule_cache_find(cache, mapping->module, address - mapping->bias, at_call)
                   : NULL;
}

bool site_is_returned_to(const struct arch *arch, struct site *site)
{
    if (!site->return_checked) {
        /* An interpreter that the JVM generates pushes its return addresses by hand. */
        struct code_window code = {.module = site->module};
        site->returned_to = site->generated || site->rule.kind == RULE_SIGNAL ||
                            site->rule.kind == RULE_OUTERMOST ||
                            arch->follows_call(&code, site->address);
        site->return_checked = true;
    }
    return site->returned_to;
}

bool site_starts_thread(const struct arch *arch, struct site *site)
{
    if (!site->start_checked) {
        site->starts_thread = site->at_call && starts_thread(arch, site->module, site->address);
        site->start_checked = true;
    }
    return site->starts_thread;
}

bool site_ends_pointer_chain(const struct arch *arch, struct site *site)
{
    return site->rule.kind == RULE_OUTERMOST ||
           (!site->rule.frame_pointer && site_starts_thread(arch, site));
}
