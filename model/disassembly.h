/* Machine code and source text, as the collector finds them for `annotate`. */
#pragma once

#include "model/profile.h"

struct decoded_instruction {
    uint64_t address;
    uint32_t size;
    char *text;
    /* In the disassembly's `frames`: its function, then those inlined into it, each with its line.
     */
    size_t first_frame;
    size_t frame_count;
};

/* The functions of one file that hold some addresses. All zeros is empty. */
struct disassembly {
    ARRAY(struct decoded_instruction) instructions; /* ascending */
    struct profile *names;                          /* which holds the frames */
    struct frame_list frames;
    uint64_t built_unix_ns; /* when the file was written; 0 if it is a copy from a cache */
};

void disassembly_release(struct disassembly *disassembly);
