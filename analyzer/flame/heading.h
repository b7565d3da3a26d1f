/* What stands above the boxes: the title, the trust line with the notes, and the legend. */
#pragma once

#include "analyzer/flame/picture.h"

#include <stdio.h>

struct heading_line {
    const char *role; /* its classes, such as "title", "subtitle", "trust", "note" or "warning" */
    char *text;       /* clean */
};

struct legend_entry {
    const char *label;
    struct ramp ramp;
    const char *style; /* for an entry that shows a label's class and no colour; else NULL */
};

struct heading {
    ARRAY(struct heading_line) lines;
    ARRAY(struct legend_entry) legend;
    const char *back_address; /* or NULL */
    char *back_text;          /* clean */
    int width;
};

/* The boxes must have been painted. */
void heading_compose(struct heading *heading, const struct picture *picture);
int heading_height(const struct heading *heading);
void heading_write(const struct heading *heading, FILE *stream);
void heading_release(struct heading *heading);
