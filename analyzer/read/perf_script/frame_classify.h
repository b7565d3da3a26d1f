/* What the lines of a call chain say of their frames, each alone and then together. */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"
#include "model/profile.h"

#define NO_FRAME UINT32_MAX

struct link {
    struct frame frame;
    uint32_t number; /* of `frame`, or NO_FRAME until it is needed */
    uint32_t line;   /* the caller's own, or NO_FRAME once the frame differs from what that says */
    bool may_be_kernel;
    bool may_be_module; /* "[name]" at a low address, as older versions of perf show modules */
    uint64_t address;
};

/* Start with all zeros but the profile. */
struct link_reader {
    struct profile *profile;
    bool saw_modules;
    struct string_set symbols;
    ARRAY(uint32_t) name_of_symbol;
    struct text scratch;
};

/* False if the line is not a frame. */
bool link_read(struct link_reader *reader, struct span line, struct link *link);
void link_reader_release(struct link_reader *reader);

static inline void link_mark_changed(struct link *link)
{
    link->number = link->line = NO_FRAME;
}

/* Settles what a line leaves open, for links from the leaf that stand on the stack `below`. */
void links_consult_neighbours(struct profile *profile, struct link *links, size_t count,
                              uint32_t below);
