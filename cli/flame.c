/* `profile flame`: its flags, and where the graph goes. */
#include "analyzer/flame/chart.h"
#include "analyzer/flame/palette.h"
#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "cli/annotations.h"
#include "cli/inputs.h"
#include "cli/summary.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct flag flags[] = {
    {"output", 'o', "FILE.svg", "standard output, or profile.svg where that is a terminal"},
    {"title", 0, "TEXT", "what was profiled, where the input tells"},
    {"subtitle", 0, "TEXT", "a second line"},
    {"notes", 0, "TEXT", "a note under the trust line"},
    {"width", 0, "N", "1600 pixels; in a browser the graph fits the window"},
    {"height", 0, "N", "of one row, in pixels; follows the font size"},
    {"minwidth", 0, "N[%]", "leave out boxes narrower than this many pixels, or this share"},
    {"fontsize", 0, "N", "of the labels; 11"},
    {"fonttype", 0, "NAME", "of the labels; a fixed-width font"},
    {"reverse", 0, NULL, "put the sampled functions at the root, and their callers beyond"},
    {"inverted", 0, NULL, "draw an icicle, with the root at the top"},
    {"flamechart", 0, NULL, "keep the order of time, or of the lines, and merge only neighbours"},
    {"interpreter", 0, NULL, "also draw the own frames of Python's, Java's or node's engine"},
    {"no-embed", 0, NULL, "leave the profile out, and keep only what is drawn"},
    {"annotate", 0, NULL, "also embed the source and the instructions of the hottest functions"},
    SOURCE_FLAG,
    {"countname", 0, "TEXT", "what the counts are; samples"},
    {"nametype", 0, "TEXT", "what the boxes are; Function"},
    {"colors", 0, "PALETTE",
     "kernel (the default), hot, mem, io, wakeup, chain, java, js, perl, red, green, blue, aqua, "
     "yellow, purple or orange"},
    {"color", 0, "PALETTE", "the same as --colors"},
    {"bgcolors", 0, "COLOUR", "of the light page: yellow, blue, green, grey or #rrggbb"},
    {"negate", 0, NULL, "swap the colours of a differential graph"},
    {"hash", 0, NULL, "accepted, and always so: a name keeps its colour"},
    {"cp", 0, NULL, "the same as --hash"},
    {0},
};

static const struct {
    const char *name;
    const char *colour;
} backgrounds[] = {
    {"yellow", "#fbf9e4"}, {"blue", "#eef1fc"}, {"green", "#ecf7ec"},
    {"grey", "#f1f2f4"},   {"gray", "#f1f2f4"},
};

static bool choose_background(const char *name, struct svg_options *options, struct error *err)
{
    options->background = name;
    if (!name ||
        (name[0] == '#' && strlen(name) == 7 && strspn(name + 1, "0123456789abcdefABCDEF") == 6)) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(backgrounds); i++) {
        if (strcmp(name, backgrounds[i].name) == 0) {
            options->background = backgrounds[i].colour;
            return true;
        }
    }
    error_set(err, "--bgcolors cannot be \"%s\"", name);
    return error_remedy(err, "Give yellow, blue, green, grey, or a colour such as #eeeeff.");
}

static bool choose_palette(const char *name, struct svg_options *options, struct error *err)
{
    options->palette = name ? palette_find(name) : NULL;
    if (!name || options->palette) {
        return true;
    }
    struct text names = {0};
    for (const struct palette *palette = palettes; palette->name; palette++) {
        text_add_format(&names, "%s%s", names.length ? ", " : "", palette->name);
    }
    error_set(err, "--colors cannot be \"%s\"", name);
    error_remedy(err, "Give one of %s.", text_string(&names));
    text_release(&names);
    return false;
}

static bool choose_minimum(const char *given, struct svg_options *options, struct error *err)
{
    if (!given) {
        return true;
    }
    char *unit = NULL;
    options->minimum = strtod(given, &unit);
    bool is_share = strcmp(unit, "%") == 0;
    options->minimum_unit = is_share ? SVG_MINIMUM_PERCENT : SVG_MINIMUM_PIXELS;
    if (unit > given && (is_share || !*unit) && options->minimum >= 0 &&
        options->minimum <= (is_share ? 100 : 100000)) {
        return true;
    }
    error_set(err, "--minwidth cannot be \"%s\"", given);
    return error_remedy(err, "Give a number of pixels, such as 0.5, or a share, such as 0.1%%.");
}

static bool read_options(const struct arguments *arguments, struct svg_options *options,
                         struct error *err)
{
    *options = (struct svg_options){
        .title = arguments_string(arguments, "title", NULL),
        .subtitle = arguments_string(arguments, "subtitle", NULL),
        .note = arguments_string(arguments, "notes", NULL),
        .count_name = arguments_string(arguments, "countname", NULL),
        .name_type = arguments_string(arguments, "nametype", NULL),
        .font = arguments_string(arguments, "fonttype", NULL),
        .reversed = arguments_has(arguments, "reverse"),
        .inverted = arguments_has(arguments, "inverted"),
        .chart = arguments_has(arguments, "flamechart"),
        .with_interpreter = arguments_has(arguments, "interpreter"),
        .no_embed = arguments_has(arguments, "no-embed"),
        .negate = arguments_has(arguments, "negate"),
    };
    long width = 0;
    long height = 0;
    const char *palette =
        arguments_string(arguments, "colors", arguments_string(arguments, "color", NULL));
    bool valid = arguments_integer(arguments, "width", 100, 100000, &width, err) &&
                 arguments_integer(arguments, "height", 2, 200, &height, err) &&
                 arguments_real(arguments, "fontsize", 1, 100, &options->font_size, err) &&
                 choose_minimum(arguments_string(arguments, "minwidth", NULL), options, err) &&
                 choose_palette(palette, options, err) &&
                 choose_background(arguments_string(arguments, "bgcolors", NULL), options, err);
    options->width = (int)width;
    options->row_height = (int)height;
    return valid;
}

static void draw(const struct profile *before, const struct profile *after,
                 const struct svg_options *options, FILE *stream)
{
    if (before) {
        svg_write_diff(before, after, options, stream);
    } else {
        svg_write(after, options, stream);
    }
}

static bool save(const struct profile *before, const struct profile *after,
                 const struct svg_options *options, const char *path, struct error *err)
{
    if (!path) {
        draw(before, after, options, stdout);
        return true;
    }
    struct output_file *file = output_file_open(path, err);
    if (!file) {
        return false;
    }
    draw(before, after, options, output_file_stream(file));
    if (!output_file_commit(file, true, err)) {
        return false;
    }
    terminal_say("Wrote %s", path);
    return true;
}

/* NULL for standard output. */
static const char *output_path(const struct arguments *arguments)
{
    const char *path =
        arguments_string(arguments, "output", isatty(STDOUT_FILENO) ? "profile.svg" : "-");
    return strcmp(path, "-") == 0 ? NULL : path;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct svg_options options;
    const char *path = output_path(arguments);
    if (!read_options(arguments, &options, &err) || (path && !output_file_check(path, &err))) {
        return terminal_fail(&err);
    }
    struct profile *before = NULL;
    struct profile *after = options.chart ? inputs_load_in_order(arguments, &err)
                                          : inputs_load_columns(arguments, &before, &err);
    if (!after) {
        return terminal_fail(&err);
    }
    if (before) {
        summary_print_trust(before);
    }
    summary_print_trust(after);
    if (options.chart && chart_caveat(after)) {
        terminal_say("  %s", chart_caveat(after));
    }
    if (arguments_has(arguments, "annotate")) {
        options.annotations = annotations_of_hottest(arguments, after);
    }
    bool saved = save(before, after, &options, path, &err);
    json_decref(options.annotations);
    profile_free(before);
    profile_free(after);
    return saved ? EXIT_DONE : terminal_fail(&err);
}

const struct verb flame_verb = {
    .name = "flame",
    .usage = "[INPUT...] [-o FILE.svg] [OPTION...]",
    .summary = "Draw profiles as one flame graph.",
    .details = "The graph carries the whole profile, so it is itself an input for every verb.\n"
               "Folded stacks with two counts on each line give a differential graph.\n"
               "In a browser, press ? for the keys.\n"
               "\n"
               "Examples:\n"
               "  profile flame perf.data -o server.svg\n"
               "  profile flame --reverse --inverted server.svg -o callers.svg\n"
               "  profile flame --colors java < in.folded > out.svg\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
