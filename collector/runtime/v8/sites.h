/* Names the places at which frames stand: an address in compiled code, or an offset in bytecode. */
#pragma once

#include "collector/runtime/flow.h"
#include "collector/runtime/runtime_frames.h"
#include "collector/runtime/v8/occupants.h"
#include "collector/runtime/v8/scripts.h"

struct v8_site {
    uint64_t identity;    /* of the occupant that the rest was found for */
    uint32_t first_frame; /* in `frames`, innermost first */
    uint32_t frame_count; /* 0 until it is named */
    uint64_t bytecode;    /* these two, in place of frames, for baseline code */
    int64_t bytecode_offset;
};

/* Set the first three, and leave the rest zero. */
struct v8_sites {
    const struct v8_heap *heap;
    struct runtime_frames *names;
    flow_decoder *decode;
    struct v8_occupants occupants;
    struct pair_set keys;
    ARRAY(struct v8_site) sites;
    ARRAY(uint32_t) frames;
    struct v8_scripts scripts;
    struct v8_bytes table; /* room to work in */
    struct v8_bytes other_table;
    struct text name;
};

/* Numbers from runtime_frames_add, innermost first, good until the next call. */
struct v8_frames {
    const uint32_t *numbers;
    size_t count;
};

enum {
    V8_UNKNOWN_OFFSET = -2
};

/* These give no frames for what cannot be read, or may have changed since the sample. */
struct v8_frames v8_sites_name_code(struct v8_sites *sites, uint64_t address, bool at_call,
                                    struct v8_hints hints);
struct v8_frames v8_sites_name_bytecode(struct v8_sites *sites, struct v8_hints hints,
                                        int64_t offset);

/* Forgets everything once that is a great deal. Call between frames. */
void v8_sites_trim(struct v8_sites *sites);
void v8_sites_release(struct v8_sites *sites);
