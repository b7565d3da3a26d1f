#include "analyzer/flame/svg.h"

#include "analyzer/flame/assets.h"
#include "analyzer/flame/boxes.h"
#include "analyzer/flame/chart.h"
#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/diff_paths.h"
#include "analyzer/flame/heading.h"
#include "analyzer/flame/markup.h"
#include "analyzer/flame/settings.h"
#include "analyzer/output/base64.h"
#include "analyzer/write/pprof.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A graph that carries its profile loses nothing by leaving slivers out, and every box makes it
 * slower to open. So its minimum width, in pixels, rises until few enough boxes are left. */
static const double USUAL_MINIMUM = 0.1;
static const double HIGHEST_MINIMUM = 2;
static const size_t BOX_BUDGET = 5000;
/* Rows drawn beyond the deepest wide box, so that one rare, deep stack cannot leave most of the
 * picture blank. */
static const uint32_t HAIRLINE_ROWS = 12;

static const char *default_title(const struct picture *picture)
{
    const struct profile *profile = picture_profile(picture);
    if (picture->diff_colours) {
        return "Differential flame graph";
    }
    if (*profile->origin.title) {
        return profile->origin.title;
    }
    if (picture->options.chart) {
        return "Flame Chart";
    }
    if (event_is_wall(profile_event(profile))) {
        return "Wall-time flame graph";
    }
    return event_is_wait(profile_event(profile)) ? "Off-CPU flame graph" : "Flame graph";
}

static void fill_defaults(struct picture *picture)
{
    struct svg_options *options = &picture->options;
    const char *count_name =
        event_is_wait(profile_event(picture_profile(picture))) ? "us" : "samples";
    options->title = options->title ? options->title : default_title(picture);
    options->count_name = options->count_name ? options->count_name : count_name;
    options->name_type = options->name_type ? options->name_type : "Function";
    options->background = options->background ? options->background : "#ffffff";
    picture->by_state = !options->palette && !picture->diff_colours &&
                        event_is_wall(profile_event(picture_profile(picture)));
    options->palette = options->palette ? options->palette : &palettes[0];
    options->width = options->width ? options->width : SVG_DEFAULT_WIDTH;
    options->font_size = options->font_size > 0 ? options->font_size : 11;
    if (!options->row_height) {
        options->row_height = (int)ceil(options->font_size * 1.45);
    }
    if (!options->font) {
        options->font = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
    }
}

static bool has_interpreter(const struct profile *profile)
{
    for (size_t i = 0; profile && i < profile->frames.count; i++) {
        if (profile->frames.items[i].kind == FRAME_INTERPRETER) {
            return true;
        }
    }
    return false;
}

static void build_tree(struct picture *picture)
{
    const struct svg_options *options = &picture->options;
    double pixel = 1.0 / (options->width - 2 * PICTURE_MARGIN);
    picture->folded = !options->with_interpreter &&
                      (has_interpreter(picture->sides[0]) || has_interpreter(picture->sides[1]));
    struct tree_source source = {
        .sides = {picture->drawn[0], picture->drawn[1]},
        .reversed = options->reversed,
        .folded = picture->folded,
        .with_states = picture->by_state,
        .narrowest = USUAL_MINIMUM * pixel,
    };
    if (options->minimum_unit != SVG_MINIMUM_AUTOMATIC) {
        bool in_pixels = options->minimum_unit == SVG_MINIMUM_PIXELS;
        source.narrowest = options->minimum * (in_pixels ? pixel : 0.01);
    }
    /* A chart's page is made from its boxes, so it keeps them all. */
    if (options->chart) {
        chart_build(&picture->tree, &source);
        return;
    }
    tree_build(&picture->tree, &source);
    if (options->minimum_unit != SVG_MINIMUM_AUTOMATIC || options->no_embed) {
        return;
    }
    uint32_t deepest = tree_depth(&picture->tree, HIGHEST_MINIMUM * pixel) + HAIRLINE_ROWS;
    tree_prune(&picture->tree, source.narrowest, deepest);
    while (picture->tree.boxes.count > BOX_BUDGET && source.narrowest < HIGHEST_MINIMUM * pixel) {
        source.narrowest *= 1.25;
        tree_prune(&picture->tree, source.narrowest, deepest);
    }
}

static void write_stored(const char *element, const char *attributes, const struct profile *profile,
                         FILE *stream)
{
    struct text bytes = {0};
    pprof_write(profile, &bytes);
    fprintf(stream, "<%s%s>", element, attributes);
    base64_write(&bytes, stream);
    fprintf(stream, "</%s>", element);
    text_release(&bytes);
}

/* It comes first, so that a reader need not parse the picture. */
static void write_metadata(const struct picture *picture, FILE *stream)
{
    if (picture->diff_colours) {
        fputs("<metadata><differential xmlns=\"urn:flamerig:differential\">", stream);
        if (!picture->options.no_embed) {
            write_stored("before", "", picture->drawn[0], stream);
            write_stored("after", "", picture->drawn[1], stream);
        }
        fputs("</differential></metadata>\n", stream);
    } else if (!picture->options.no_embed) {
        fputs("<metadata>", stream);
        write_stored("profile", " xmlns=\"urn:flamerig:profile\"", picture->sides[0], stream);
        fputs("</metadata>\n", stream);
    }
}

static void write_document(struct picture *picture, FILE *stream)
{
    const struct svg_options *options = &picture->options;
    uint32_t *colours = boxes_paint(picture);
    struct heading heading;
    heading_compose(&heading, picture);
    int top = heading_height(&heading);
    int height = top + boxes_height(picture) + PICTURE_MARGIN;

    fprintf(
        stream,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" id=\"flamerig\"%s width=\"%d\" height=\"%d\" "
        "viewBox=\"0 0 %d %d\">\n",
        colour_is_dark(options->background) ? " class=\"dark\"" : "", options->width, height,
        options->width, height);
    write_metadata(picture, stream);
    fputs("<title>", stream);
    markup_write(options->title, stream);
    fprintf(stream, "</title>\n<style><![CDATA[\n%s]]></style>\n", ASSET_PICTURE_STYLE);
    /* The picture is an svg of its own, since Chromium lays out even a hidden g. */
    fprintf(stream, "<script><![CDATA[\n%s]]></script>\n<svg id=\"picture\">\n",
            ASSET_EARLY_SCRIPT);
    fprintf(stream, "<path id=\"background\" d=\"M0 0H%dV%dH0z\" fill=\"%s\"/>\n", options->width,
            height, options->background);
    heading_write(&heading, stream);
    boxes_write(picture, colours, top, stream);
    fputs("</svg>\n<defs>\n", stream);
    settings_write(picture, &heading, stream);
    fprintf(stream, "<style xmlns=\"http://www.w3.org/1999/xhtml\"><![CDATA[\n%s]]></style>\n",
            ASSET_PAGE_STYLE);
    fprintf(stream, "%s<desc id=\"packed-script\">%s</desc>\n", ASSET_PAGE, ASSET_PACKED_SCRIPT);
    fprintf(stream, "</defs>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", ASSET_UNPACKING_SCRIPT);

    heading_release(&heading);
    free(colours);
}

static void draw(struct picture *picture, FILE *stream)
{
    fill_defaults(picture);
    build_tree(picture);
    painter_start(&picture->painter, picture->options.palette, picture_profile(picture));
    write_document(picture, stream);
    painter_release(&picture->painter);
    tree_release(&picture->tree);
}

void svg_write(const struct profile *profile, const struct svg_options *options, FILE *stream)
{
    struct picture picture = {
        .options = *options, .sides = {profile}, .drawn = {profile}, .side_count = 1};
    draw(&picture, stream);
}

void svg_write_diff(const struct profile *before, const struct profile *after,
                    const struct svg_options *options, FILE *stream)
{
    struct comparison *own = NULL;
    if (!options->comparison) {
        own = compare_profiles((struct compare_side){&before, 1}, (struct compare_side){&after, 1});
    }
    struct diff_colours diff_colours;
    diff_colours_start(&diff_colours, before, after, own ? own : options->comparison);
    /* Without its profiles, a page could not tell a box's stand-ins from its frames. */
    struct path_source paths = {.sides = {before, after},
                                .before_names = diff_colours.before_names,
                                .keeps_boxes_pure = options->no_embed,
                                .unmatched = options->no_embed && options->reversed};
    struct profile *drawn[SIDE_LIMIT];
    diff_paths_match(&paths, drawn);
    struct picture picture = {.options = *options,
                              .sides = {before, after},
                              .drawn = {drawn[0], drawn[1]},
                              .side_count = 2,
                              .diff_colours = &diff_colours};
    draw(&picture, stream);
    profile_free(drawn[0]);
    profile_free(drawn[1]);
    diff_colours_release(&diff_colours);
    comparison_free(own);
}
