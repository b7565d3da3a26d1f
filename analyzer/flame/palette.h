/* The colours of boxes, as tables. The page gets the same tables, so it colours a name alike. */
#pragma once

#include "analyzer/flame/tree.h"
#include "model/base/text.h"

#include <regex.h>

/* A name's hash picks a colour between the two, each 0xRRGGBB. */
struct ramp {
    uint32_t from;
    uint32_t to;
};

struct shade {
    /* Tried on the name, followed by "_[k]" in the kernel, by a runtime's word such as "[java]",
     * and elsewhere by a module that is no file, such as "[compiled]". Only syntax that POSIX
     * extended expressions share with JavaScript's. The last shade of a palette has "". */
    const char *pattern;
    const struct ramp *ramp;
    const char *legend; /* or NULL */
};

enum {
    SHADE_LIMIT = 6
};

struct palette {
    const char *name;
    struct shade shades[SHADE_LIMIT];
};

#define LEGEND_KERNEL "Kernel"
#define LEGEND_USER "User"

/* Ends with a NULL name. The first is the default. */
extern const struct palette palettes[];

const struct palette *palette_find(const char *name);
size_t palette_size(const struct palette *palette);

enum {
    COLOUR_COMMAND = 0xc5cbd3,
    COLOUR_MARKER = 0xd9c9a8,
    COLOUR_NOISE = 0xd2d5da,
};

/* From the slightest change to code that only one side has. Blue and red-orange stay apart in
 * every kind of colour blindness. */
extern const struct ramp RAMP_GREW;
extern const struct ramp RAMP_SHRANK;

/* Whether white text stands out better than black on "#rrggbb". */
bool colour_is_dark(const char *colour);

/* `step` is from 0 to 255. */
uint32_t ramp_colour(const struct ramp *ramp, unsigned step);

/* Green, amber and blue of a set that stays apart in every kind of colour blindness. */
extern const uint32_t STATE_COLOURS[STATE_COUNT];
/* That of the state that has most of the time, fading to COLOUR_COMMAND as its share falls to a
 * third. */
uint32_t state_colour(const struct state_weights *states);

/* A palette, ready to colour the boxes of one profile. */
struct painter {
    const struct palette *palette;
    regex_t patterns[SHADE_LIMIT];
    bool used[SHADE_LIMIT];
    bool *likely_kernel; /* see likely_kernel_frames */
    uint32_t *colours;   /* by frame; 0 until it is needed */
    struct text subject;
};

void painter_start(struct painter *painter, const struct palette *palette,
                   const struct profile *profile);
uint32_t painter_colour(struct painter *painter, const struct box *box);
void painter_release(struct painter *painter);
