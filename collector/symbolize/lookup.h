/* The names found so far for some addresses of one module. Each source of names adds to it. */
#pragma once

#include "collector/symbolize/naming.h"
#include "model/base/text.h"

/* A function, with a file and a line. Strings are the profile's numbers. */
struct source_location {
    uint32_t name; /* 0 if not known */
    uint32_t file;
    uint32_t line;
};

/* The function that holds an address, then those inlined into it. Empty if nothing is known. */
struct lookup_answer {
    ARRAY(struct source_location) locations;
    uint32_t folded_with; /* the name of another function that has the same code, or 0 */
    bool settled;         /* no other source need be asked */
};

struct lookup {
    const struct naming *namings;
    size_t count;
    struct lookup_answer *answers; /* one for each naming */
    struct profile *profile;
    struct text shown_name;
};

struct lookup lookup_start(const struct naming *namings, size_t count, struct profile *profile);
void lookup_release(struct lookup *lookup);

/* The profile's number for the symbol's name, as it is shown. */
uint32_t lookup_intern_name(struct lookup *lookup, const char *symbol);
/* The same, but 0 if the demangler cannot read the symbol. */
uint32_t lookup_intern_readable_name(struct lookup *lookup, const char *symbol);
/* Names the function that holds an address, and keeps the rest of its answer. */
void lookup_set_function(struct lookup *lookup, size_t index, const char *symbol);
bool lookup_is_settled(const struct lookup *lookup);
bool lookup_is_named(const struct lookup *lookup, size_t index);
