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
                           .answers = memory_new(count, sizeof(struct lookup_answer)),
                           .profile = profile};
}

void lookup_release(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        free(lookup->answers[i].locations.items);
    }
    free(lookup->answers);
    text_release(&lookup->shown_name);
}

static const char *show_name(struct lookup *lookup, const char *symbol)
{
    size_t length = name_without_version(symbol, strnlen(symbol, SYMBOL_LENGTH_LIMIT));
    name_from_symbol(&lookup->shown_name, symbol, length);
    return text_string(&lookup->shown_name);
}

uint32_t lookup_intern_name(struct lookup *lookup, const char *symbol)
{
    return profile_intern_string(lookup->profile, show_name(lookup, symbol));
}

uint32_t lookup_intern_readable_name(struct lookup *lookup, const char *symbol)
{
    const char *shown = show_name(lookup, symbol);
    return name_is_mangled(shown) ? 0 : profile_intern_string(lookup->profile, shown);
}

void lookup_set_function(struct lookup *lookup, size_t index, const char *symbol)
{
    struct lookup_answer *answer = &lookup->answers[index];
    if (answer->locations.count == 0) {
        ARRAY_PUSH(answer->locations, (struct source_location){0});
    }
    answer->locations.items[0].name = lookup_intern_name(lookup, symbol);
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
    return lookup->answers[index].locations.count > 0 &&
           lookup->answers[index].locations.items[0].name;
}
