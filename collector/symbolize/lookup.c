#include "collector/symbolize/lookup.h"

#include "model/name.h"

#include <stdlib.h>
#include <string.h>

enum {
    SYMBOL_LENGTH_LIMIT = 64 * 1024,
};

struct lookup lookup_start(const struct naming *namings, size_t count, struct profile *profile)
{
    return (struct lookup){.namings = namings,
                           .count = count,
                           .answers = memory_new(count, sizeof(struct place_list)),
                           .profile = profile};
}

void lookup_release(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        free(lookup->answers[i].places.items);
    }
    free(lookup->answers);
    text_release(&lookup->spelling);
}

uint32_t lookup_spell(struct lookup *lookup, const char *symbol)
{
    size_t length = name_without_version(symbol, strnlen(symbol, SYMBOL_LENGTH_LIMIT));
    name_from_symbol(&lookup->spelling, symbol, length);
    return profile_intern_string(lookup->profile, text_string(&lookup->spelling));
}

void lookup_set_function(struct lookup *lookup, size_t index, const char *symbol)
{
    struct place_list *answer = &lookup->answers[index];
    if (answer->places.count == 0) {
        ARRAY_PUSH(answer->places, (struct source_location){0});
    }
    answer->places.items[0].name = lookup_spell(lookup, symbol);
}

bool lookup_is_settled(const struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        if (!lookup->answers[i].settled) {
            return false;
        }
    }
    return true;
}

bool lookup_is_named(const struct lookup *lookup, size_t index)
{
    return lookup->answers[index].places.count > 0 && lookup->answers[index].places.items[0].name;
}
