/* The boxes of a flame graph, as its SVG gives them. */
#pragma once

#include "model/profile.h"

struct drawn_box {
    double x;
    double y;
    double width;
    double label_x; /* flamegraph.pl gives this with one more decimal than x; 0 if absent */
    struct frame frame;
    bool counted; /* false if its title has no count, which is then taken from its width */
    uint64_t samples;
    uint64_t weight;
    size_t position; /* in the file */
};

/* All zeros is empty; free `boxes.items` when done. */
struct drawing {
    ARRAY(struct drawn_box) boxes;
    bool in_pixels; /* and not in percent or in samples, as inferno has them */

    /* Only our own graphs state these. In them each box comes after its parent. */
    bool ours;
    bool reversed; /* callees are at the root */
    bool omitted;  /* some boxes were too narrow to draw */
};
