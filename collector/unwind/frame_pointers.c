#include "collector/unwind/frame_pointers.h"

bool pointer_chain_follow(struct site_cache *cache, const struct address_space *space,
                          const uint64_t *returns, size_t count, struct call_chain *chain)
{
    bool has_gap = false;
    for (size_t i = 0; i < count; i++) {
        struct site *site = site_cache_find_mapped(cache, space, returns[i], true);
        if (!site) {
            return false; /* the frame pointer held something else */
        }
        ARRAY_PUSH(chain->frames, site_code_address(site));
        if (site_ends_pointer_chain(site)) {
            return !has_gap;
        }
        /* What is read from generated code is too unsure to overrule the kernel. */
        has_gap |= !site->generated && rule_hides_caller(&site->rule);
    }
    return false;
}
