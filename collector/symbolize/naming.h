/* The request and the answer that every source of names shares. */
#pragma once

#include "model/profile.h"

/* An address to name, and its answer. The address lies inside the instruction: for a return
 * address, one has been taken off. */
struct naming {
    uint64_t address;
    size_t first_frame; /* in the frame list: the function, then those inlined into it */
    size_t frame_count; /* at least 1 */
    bool interpreter;   /* its frames are to be FRAME_INTERPRETER */
    bool unknown;       /* in no known file: its frame is NAME_UNKNOWN */
};

/* The index of the first of the ascending namings that is at or above the address, or `count`. */
static inline size_t naming_first_from(const struct naming *namings, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (namings[middle].address < address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}
