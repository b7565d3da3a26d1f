#include "analyzer/flame/palette.h"

#include "analyzer/flame/likely_kernel.h"
#include "analyzer/flame/markup.h"
#include "model/frame_label.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All are light enough for dark labels, on a light page and a dark one. */
static const struct ramp BLUE = {0x6ea8f0, 0x96d2f4};
static const struct ramp FLAME = {0xf47850, 0xfbc650};
static const struct ramp RED = {0xee6c68, 0xf79a8c};
static const struct ramp ORANGE = {0xf0943c, 0xf9b860};
static const struct ramp YELLOW = {0xdcc84a, 0xf0e274};
static const struct ramp LEMON = {0xdce05c, 0xf0f09c};
static const struct ramp GREEN = {0x5cc47c, 0xa4de7c};
static const struct ramp AQUA = {0x58c8c4, 0x90e2dc};
static const struct ramp TEAL = {0x62c4c0, 0x9ce0cc};
static const struct ramp PURPLE = {0xa898e8, 0xc8b4f0};
static const struct ramp SLATE = {0x8c9cec, 0xb0c0f4};

const struct ramp RAMP_GREW = {0xfbc8ac, 0xf26c3c};
const struct ramp RAMP_SHRANK = {0xb0d4f7, 0x4a98ec};

#define KERNEL "_\\[k\\]$"
#define COMPILED "compiled\\]$"
#define PYTHON "\\[python\\]$"
#define JAVA "\\[java\\]$"
#define JAVASCRIPT "\\[javascript\\]$"
#define JAVA_METHOD "^[a-z0-9_L]+(/[a-z0-9_]+)*/[A-Z][A-Za-z0-9_$]*[:.]"
#define JAVA_PACKAGE "^L?(java|javax|jdk|sun|com|org|net|io)[./]"

const struct palette palettes[] = {
    {"kernel",
     {{KERNEL, &FLAME, LEGEND_KERNEL},
      {PYTHON, &GREEN, "Python"},
      {JAVA, &TEAL, "Java"},
      {JAVASCRIPT, &LEMON, "JavaScript"},
      {COMPILED "|\\[interpreted\\]$|" JAVA_METHOD, &TEAL, "Java or JIT"},
      {"", &BLUE, LEGEND_USER}}},
    {"hot", {{"", &FLAME, NULL}}},
    {"mem", {{"", &GREEN, NULL}}},
    {"io", {{"", &SLATE, NULL}}},
    {"wakeup", {{"", &AQUA, NULL}}},
    {"chain", {{"\\[waker\\]$", &AQUA, "Waker"}, {"", &SLATE, "Blocked"}}},
    {"java",
     {{KERNEL, &ORANGE, LEGEND_KERNEL},
      {"\\[inlined\\]$", &AQUA, "Inlined Java"},
      {JAVA "|" COMPILED "|\\[interpreted\\]$|:::|" JAVA_PACKAGE, &GREEN, "Java"},
      {"::", &YELLOW, "C++"},
      {"", &RED, "Native"}}},
    {"js",
     {{KERNEL, &ORANGE, LEGEND_KERNEL},
      {JAVASCRIPT "|/.*" COMPILED "|\\.[cm]?[jt]s", &GREEN, "JavaScript"},
      {"::", &YELLOW, "C++"},
      {COMPILED "|:", &AQUA, "Built-in"},
      {"", &RED, "Native"}}},
    {"perl",
     {{KERNEL, &ORANGE, LEGEND_KERNEL},
      {"::", &YELLOW, "C++"},
      {"Perl|\\.pl", &GREEN, "Perl"},
      {"", &RED, "Native"}}},
    {"red", {{"", &RED, NULL}}},
    {"green", {{"", &GREEN, NULL}}},
    {"blue", {{"", &BLUE, NULL}}},
    {"aqua", {{"", &AQUA, NULL}}},
    {"yellow", {{"", &YELLOW, NULL}}},
    {"purple", {{"", &PURPLE, NULL}}},
    {"orange", {{"", &ORANGE, NULL}}},
    {0},
};

const struct palette *palette_find(const char *name)
{
    for (const struct palette *palette = palettes; palette->name; palette++) {
        if (strcmp(palette->name, name) == 0) {
            return palette;
        }
    }
    return NULL;
}

size_t palette_size(const struct palette *palette)
{
    size_t last = 0;
    while (*palette->shades[last].pattern) {
        last++;
    }
    return last + 1;
}

bool colour_is_dark(const char *colour)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126}; /* of blue, green and red in sRGB */
    unsigned long bits = strtoul(colour + 1, NULL, 16);
    double luminance = 0;
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        luminance += weights[i] * pow((double)(bits >> (8 * i) & 255) / 255, 2.2);
    }
    return luminance < 0.18;
}

uint32_t ramp_colour(const struct ramp *ramp, unsigned step)
{
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        uint32_t from = ramp->from >> shift & 255;
        uint32_t to = ramp->to >> shift & 255;
        colour |= (from * (255 - step) + to * step) / 255 << shift;
    }
    return colour;
}

const uint32_t STATE_COLOURS[STATE_COUNT] = {
    [STATE_RUNNING] = 0x52c7a0, [STATE_RUNNABLE] = 0xf4b73c, [STATE_BLOCKED] = 0x84b2f4};

uint32_t state_colour(const struct state_weights *states)
{
    int most = 0;
    double total = 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        most = states->weights[state] > states->weights[most] ? state : most;
        total += (double)states->weights[state];
    }
    double lead = total > 0 ? (3 * (double)states->weights[most] - total) / (2 * total) : 0;
    return ramp_colour(&(struct ramp){COLOUR_COMMAND, STATE_COLOURS[most]}, (unsigned)(255 * lead));
}

void painter_start(struct painter *painter, const struct palette *palette,
                   const struct profile *profile)
{
    *painter = (struct painter){
        .palette = palette,
        .likely_kernel = likely_kernel_frames(profile),
        .colours = memory_new(profile->frames.count, sizeof *painter->colours),
    };
    for (size_t i = 0; i + 1 < palette_size(palette); i++) {
        if (regcomp(&painter->patterns[i], palette->shades[i].pattern, REG_EXTENDED | REG_NOSUB)) {
            out_of_memory();
        }
    }
}

/* FNV-1a, which is short enough to repeat in the page's script. */
static unsigned name_step(const char *name)
{
    uint32_t hash = 0x811c9dc5;
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * 0x01000193;
    }
    return (hash ^ hash >> 13 ^ hash >> 24) & 255;
}

static uint32_t choose_colour(struct painter *painter, const struct box *box)
{
    markup_clean(&painter->subject, box->name);
    unsigned step = name_step(text_string(&painter->subject));
    if (box->kind == FRAME_KERNEL ||
        (painter->likely_kernel && painter->likely_kernel[box->frame])) {
        text_add_string(&painter->subject, "_[k]");
    } else if (frame_runtime_word(box->kind)) {
        text_add_format(&painter->subject, "[%s]", frame_runtime_word(box->kind));
    } else if (box->module[0] == '[') {
        text_add_string(&painter->subject, box->module);
    }
    const char *name = text_string(&painter->subject);
    const struct shade *shades = painter->palette->shades;
    size_t shade = 0;
    while (*shades[shade].pattern && regexec(&painter->patterns[shade], name, 0, NULL, 0) != 0) {
        shade++;
    }
    painter->used[shade] = true;
    return ramp_colour(shades[shade].ramp, step);
}

uint32_t painter_colour(struct painter *painter, const struct box *box)
{
    if (painter->colours[box->frame] == 0) {
        painter->colours[box->frame] = choose_colour(painter, box);
    }
    return painter->colours[box->frame];
}

void painter_release(struct painter *painter)
{
    free(painter->likely_kernel);
    free(painter->colours);
    for (size_t i = 0; i + 1 < palette_size(painter->palette); i++) {
        regfree(&painter->patterns[i]);
    }
    text_release(&painter->subject);
}
