#include "analyzer/read/perf_script/caller_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SLOTS = 64 * 1024
};

/* The text itself is not kept: two texts do not share 128 bits of hash by chance. */
struct caller_cache {
    struct slot {
        struct caller_digest digest;
        uint32_t stack;
    } slots[SLOTS];
};

bool caller_text_find(struct caller_text *text, struct span unread)
{
    struct span rest = unread;
    size_t lines = 0;
    for (; span_starts(rest, "\t"); lines++) {
        const char *end = memchr(rest.bytes, '\n', rest.length);
        if (!end) {
            return false;
        }
        rest = span_between(end + 1, span_end(rest));
    }
    *text = (struct caller_text){span_between(unread.bytes, rest.bytes), lines};
    return lines > 0 && span_starts(rest, "\n");
}

struct caller_digest caller_text_digest(const struct caller_text *text, uint64_t context)
{
    XXH128_hash_t hash = XXH3_128bits(text->bytes.bytes, text->bytes.length);
    return (struct caller_digest){{hash.low64 + context, hash.high64}};
}

struct caller_cache *caller_cache_new(void)
{
    return memory_new(1, sizeof(struct caller_cache));
}

uint32_t caller_cache_find(const struct caller_cache *cache, struct caller_digest digest)
{
    const struct slot *slot = &cache->slots[digest.halves[0] % SLOTS];
    return memcmp(&slot->digest, &digest, sizeof digest) == 0 ? slot->stack : 0;
}

void caller_cache_add(struct caller_cache *cache, struct caller_digest digest, uint32_t stack)
{
    cache->slots[digest.halves[0] % SLOTS] = (struct slot){digest, stack};
}
