/* Gives each frame of a call chain its name, module and kind: first from its own line, and then
 * from the frames around it. */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"
#include "model/profile.h"

#define NO_FRAME UINT32_MAX

struct chain_frame {
    struct frame frame;
    uint32_t number; /* of `frame`, or NO_FRAME until it is needed */
    /* Its number in call_chain's cache of lines; NO_FRAME once the frame differs from that line. */
    uint32_t cached_line;
    bool may_be_kernel; /* a high address with no name or module */
    bool may_be_module; /* "[name]" at a low address, as older versions of perf show modules */
    uint64_t address;
};

/* Start with all zeros but the profile. */
struct frame_classifier {
    struct profile *profile;
    bool saw_modules;
    struct string_set symbols;
    ARRAY(uint32_t) name_of_symbol;
    struct text scratch;
};

/* False if the line is not a frame. */
bool frame_classify_line(struct frame_classifier *classifier, struct span line,
                         struct chain_frame *entry);
void frame_classifier_release(struct frame_classifier *classifier);

static inline void chain_frame_mark_changed(struct chain_frame *entry)
{
    entry->number = entry->cached_line = NO_FRAME;
}

/* Decides which frames are the kernel's or inlined, where their own lines do not say. `frames` run
 * from the leaf, and `below` is the stack of their callers. */
void frame_classify_by_neighbours(struct profile *profile, struct chain_frame *frames, size_t count,
                                  uint32_t below);
