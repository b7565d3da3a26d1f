/* The boxes of a flame graph, and the profile that they picture. */
#pragma once

#include "model/profile.h"

struct drawn_box {
    double x;
    double y;
    double width;
    double label_x; /* flamegraph.pl gives this with one more decimal than x; 0 if absent */
    struct frame frame;
    bool counted; /* otherwise its title had no count, and its width has to tell */
    uint64_t samples;
    uint64_t weight;
    size_t position; /* in the file */
};

/* All zeros is empty; free `boxes.items` when done. */
struct drawing {
    ARRAY(struct drawn_box) boxes;
    bool in_pixels; /* and not in percent or in samples, as inferno has them */

    /* What our own graphs tell. Each of their boxes comes after its parent's. */
    bool ours;
    bool reversed; /* callees are at the root */
    bool omitted;
};

/* Adds the rows to the profile in which the boxes' frames have their strings. Reorders the boxes.
 */
bool drawing_rebuild(struct drawing *drawing, struct profile *profile, struct error *err);
