#include "collector/unwind/frame_pointers.h"

bool pointer_chain_follow(struct rule_cache *cache, const struct address_space *space,
                          const uint64_t *returns, size_t count, struct call_chain *chain)
{
    bool has_gap = false;
    bool has_record = false;
    for (size_t i = 0; i < count; i++) {
        if (returns[i] == 0 && i + 1 == count && cache->arch->link_register != REGISTER_NONE) {
            return has_record && !has_gap; /* as in is_last_record */
        }
        struct site *site = rule_cache_find_mapped(cache, space, returns[i], true);
        if (!site) {
            return false; /* the frame pointer held something else */
        }
        ARRAY_PUSH(chain->frames, site_code_address(site));
        if (site_ends_pointer_chain(cache->arch, site)) {
            return !has_gap;
        }
        has_gap |= site_surely_hides_caller(site);
        has_record = site->rule.frame_pointer;
    }
    return false;
}
