/* What the parts of one graph's file are written from. */
#pragma once

#include "analyzer/flame/palette.h"
#include "analyzer/flame/svg_options.h"
#include "analyzer/flame/tree.h"

struct diff_colours;

enum {
    PICTURE_MARGIN = 16
};

struct picture {
    struct svg_options options; /* with the defaults filled in */
    const struct profile *sides[SIDE_LIMIT];
    const struct profile *drawn[SIDE_LIMIT]; /* the same, or those of diff_paths_match */
    int side_count;
    const struct diff_colours *diff_colours; /* NULL unless the graph is differential */
    bool by_state; /* boxes are coloured by what their threads did, and not by the palette */
    bool folded;   /* there are frames of an interpreter, and they are not drawn */
    struct tree tree;
    struct painter painter;
};

/* The only profile, or the later of two. */
static inline const struct profile *picture_profile(const struct picture *picture)
{
    return picture->sides[picture->side_count - 1];
}
