/* What stands above the boxes: the title, the trust line with the notes, and the legend. */
#pragma once

#include "analyzer/write/svg/picture.h"

struct heading_line {
    const char *role; /* its class: "title", "subtitle", "trust", "note" or "widths" */
    char *text;       /* clean */
};

struct legend_entry {
    const char *label;
    struct ramp ramp;
    bool slanted; /* shows a label's style, not a colour */
};

struct heading {
    ARRAY(struct heading_line) lines;
    ARRAY(struct legend_entry) legend;
    int width;
};

/* The boxes must have been painted. */
void heading_compose(struct heading *heading, const struct picture *picture);
int heading_height(const struct heading *heading);
void heading_write(const struct heading *heading, FILE *stream);
void heading_release(struct heading *heading);
