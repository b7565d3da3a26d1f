/* How a flame graph should look. */
#pragma once

#include <stdbool.h>

struct comparison;
struct json_t;
struct palette;

enum svg_minimum {
    SVG_MINIMUM_AUTOMATIC,
    SVG_MINIMUM_PIXELS,
    SVG_MINIMUM_PERCENT,
};

enum {
    SVG_DEFAULT_WIDTH = 1600
};

/* All zeros is the default graph. */
struct svg_options {
    const char *title;
    const char *subtitle;
    const char *note;
    /* A link above the title, to the page that the graph belongs to; or NULL. */
    const char *back_address;
    const char *back_label;
    const char *count_name; /* what the counts are, in place of "samples" */
    const char *name_type;  /* what the boxes are, in place of "Function" */
    const char *font;
    const char *background; /* of the light page, as "#rrggbb" */
    const struct palette *palette;
    int width;
    int row_height;
    double font_size;
    enum svg_minimum minimum_unit; /* of `minimum`, the width below which a box is not drawn */
    double minimum;
    bool reversed; /* callees at the root */
    bool inverted; /* an icicle */
    bool chart;    /* left to right is time; not for a differential graph */
    bool no_embed;
    bool with_interpreter; /* draws an interpreter's own frames too */
    bool negate;           /* swaps the colours of a differential graph */
    /* Of the repeats that the two sides were merged from; NULL compares the sides. */
    const struct comparison *comparison;
    struct json_t *annotations; /* an array of annotation_json, or NULL */
};
