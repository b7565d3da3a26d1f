/* Groups a profile's frames into pprof's locations. A location is one instruction: the function
 * that holds it, and those that were inlined there. */
#pragma once

#include "model/base/pair_set.h"
#include "model/profile.h"

struct located_stack {
    uint32_t location; /* the id of its innermost one; meaningless where no sample needs it */
    uint32_t caller;   /* the stack without that location's frames */
};

struct location_table {
    struct located_stack *stacks; /* for each of the profile's */
    uint32_t count;               /* ids run from 1 to this */

    /* A run is a frame, alone or inlined into a shorter run. Runs below `frame_count` are those
     * frames alone, and run `frame_count + n` is pair n: (the shorter run, the frame). */
    uint32_t frame_count;
    struct pair_set inlined;
    ARRAY(uint32_t) runs; /* by id, less one */
};

/* Ids follow the order in which the rows are written, so a file that is read and written again
 * stays the same. */
struct location_table location_table_make(const struct profile *profile, const uint32_t *row_order);
void location_table_release(struct location_table *table);
/* Fills in up to MOST_LOCATION_FRAMES frames, innermost first, and returns how many. */
size_t location_table_frames(const struct location_table *table, uint32_t id, uint32_t *frames);
