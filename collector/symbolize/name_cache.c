#include "collector/symbolize/name_cache.h"

#include "model/base/hash_index.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SLOT_COUNT = 1 << 17,
    WORD_COUNT = 2 << 20,
    STRING_SOURCE = 0, /* the slots of strings, whose `address` is a hash */
};

/* An answer's words are the count of its locations, `folded_with`, and then the locations. Each
 * string among them is the index of the word at which it begins. Word 0 is the empty string. */
struct slot {
    uint64_t source;
    uint64_t address;
    uint32_t word; /* 0 in a free slot */
};

/* In shared memory. A slot is filled last, so a child that is killed leaves no half answer. */
struct name_cache {
    size_t slots_used;
    size_t words_used;
    struct slot slots[SLOT_COUNT];
    uint32_t words[WORD_COUNT];
};

struct name_cache *name_cache_new(void)
{
    struct name_cache *cache = memory_new_shared(sizeof *cache);
    cache->words_used = 1;
    return cache;
}

void name_cache_free(struct name_cache *cache)
{
    if (cache) {
        munmap(cache, sizeof *cache);
    }
}

/* The index of the slot that holds the key, or of the free one where it would go. */
static size_t find_slot(const struct name_cache *cache, uint64_t source, uint64_t address)
{
    size_t at = hash_pair(source, address) % SLOT_COUNT;
    while (cache->slots[at].word &&
           (cache->slots[at].source != source || cache->slots[at].address != address)) {
        at = (at + 1) % SLOT_COUNT;
    }
    return at;
}

static uint32_t recall_string(const struct name_cache *cache, uint32_t word,
                              struct profile *profile)
{
    return word ? profile_intern_string(profile, (const char *)&cache->words[word]) : 0;
}

void name_cache_recall(const struct name_cache *cache, uint64_t source, struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        struct lookup_answer *answer = &lookup->answers[i];
        uint32_t word = cache->slots[find_slot(cache, source, lookup->namings[i].address)].word;
        if (answer->settled || word == 0) {
            continue;
        }
        const uint32_t *kept = &cache->words[word];
        answer->settled = true;
        answer->folded_with = recall_string(cache, kept[1], lookup->profile);
        answer->locations.count = 0;
        for (size_t depth = 0; depth < kept[0]; depth++) {
            const uint32_t *location = kept + 2 + 3 * depth;
            ARRAY_PUSH(answer->locations,
                       (struct source_location){recall_string(cache, location[0], lookup->profile),
                                                recall_string(cache, location[1], lookup->profile),
                                                location[2]});
        }
    }
}

static size_t words_of_string(const struct profile *profile, uint32_t string)
{
    return strlen(profile_string(profile, string)) / sizeof(uint32_t) + 1;
}

static uint32_t take_words(struct name_cache *cache, size_t count)
{
    cache->words_used += count;
    return (uint32_t)(cache->words_used - count);
}

static void fill_slot(struct name_cache *cache, struct slot filled)
{
    struct slot *slot = &cache->slots[find_slot(cache, filled.source, filled.address)];
    cache->slots_used += slot->word == 0;
    slot->source = filled.source;
    slot->address = filled.address;
    __atomic_store_n(&slot->word, filled.word, __ATOMIC_RELEASE);
}

static uint32_t keep_string(struct name_cache *cache, const struct profile *profile,
                            uint32_t string)
{
    const char *text = profile_string(profile, string);
    uint64_t hash = hash_bytes(text, strlen(text));
    uint32_t word = cache->slots[find_slot(cache, STRING_SOURCE, hash)].word;
    if (strcmp((const char *)&cache->words[word], text) != 0) {
        word = take_words(cache, words_of_string(profile, string));
        memcpy(&cache->words[word], text, strlen(text) + 1);
        fill_slot(cache, (struct slot){STRING_SOURCE, hash, word});
    }
    return word;
}

static bool has_room(const struct name_cache *cache, const struct profile *profile,
                     const struct lookup_answer *answer)
{
    size_t words = 2 + words_of_string(profile, answer->folded_with);
    for (size_t depth = 0; depth < answer->locations.count; depth++) {
        struct source_location location = answer->locations.items[depth];
        words +=
            3 + words_of_string(profile, location.name) + words_of_string(profile, location.file);
    }
    return cache->words_used + words <= WORD_COUNT &&
           cache->slots_used + 2 + 2 * answer->locations.count <= SLOT_COUNT - SLOT_COUNT / 4;
}

void name_cache_keep(struct name_cache *cache, uint64_t source, const struct lookup *lookup,
                     size_t index)
{
    const struct lookup_answer *answer = &lookup->answers[index];
    if (!has_room(cache, lookup->profile, answer)) {
        memset(cache->slots, 0, sizeof cache->slots);
        cache->slots_used = 0;
        cache->words_used = 1;
        return;
    }
    uint32_t word = take_words(cache, 2 + 3 * answer->locations.count);
    uint32_t *kept = &cache->words[word];
    *kept++ = (uint32_t)answer->locations.count;
    *kept++ = keep_string(cache, lookup->profile, answer->folded_with);
    for (size_t depth = 0; depth < answer->locations.count; depth++) {
        struct source_location location = answer->locations.items[depth];
        *kept++ = keep_string(cache, lookup->profile, location.name);
        *kept++ = keep_string(cache, lookup->profile, location.file);
        *kept++ = location.line;
    }
    fill_slot(cache, (struct slot){source, lookup->namings[index].address, word});
}
