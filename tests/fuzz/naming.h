/* What the fuzz targets of naming share. */
#pragma once

#include "collector/symbolize/symbolizer.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    NAMING_COUNT = 100,
};

static inline void spread_namings(struct naming *namings, uint64_t first, uint64_t step)
{
    for (size_t i = 0; i < NAMING_COUNT; i++) {
        namings[i] = (struct naming){.address = first + i * step};
    }
}

/* Whatever the input, each address has frames, and each frame a name without a semicolon, which
 * folded stacks could not hold. */
static inline void check_namings(const struct naming *namings, const struct profile *profile,
                                 const struct frame_list *list)
{
    for (size_t i = 0; i < NAMING_COUNT; i++) {
        assert(namings[i].frame_count > 0);
        assert(namings[i].first_frame + namings[i].frame_count <= list->frames.count);
    }
    for (size_t i = 0; i < list->frames.count; i++) {
        struct frame frame = profile->frames.items[list->frames.items[i]];
        const char *name = profile_string(profile, frame.name);
        assert(name[0] && !strchr(name, ';'));
    }
}
