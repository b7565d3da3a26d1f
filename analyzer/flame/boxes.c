#include "analyzer/flame/boxes.h"

#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/label.h"
#include "analyzer/flame/markup.h"
#include "model/frame_label.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const double COLUMN_WIDTH = 0.602; /* in ems, of the widest common fixed-width font */
static const double LABEL_INSET = 3;
static const double NARROWEST_APART = 4; /* narrower boxes cannot spare a line between them */

enum {
    REMNANT_HEIGHT = 3
};

struct pen {
    const struct picture *picture;
    FILE *stream;
    int root_y;
    int rise; /* from a row to its callees' */
    struct text name;
    struct text label;
};

static const char *kernel_mark(const struct box *box)
{
    return box->kind == FRAME_KERNEL ? KERNEL_SUFFIX : "";
}

uint32_t *boxes_paint(struct picture *picture)
{
    uint32_t *colours = memory_new(picture->tree.boxes.count, sizeof *colours);
    for (size_t i = 0; i < picture->tree.boxes.count; i++) {
        const struct box *box = &picture->tree.boxes.items[i];
        if (picture->diff_colours) {
            colours[i] = diff_colours_of_box(picture->diff_colours, box, picture->options.negate);
        } else if (box->kind == FRAME_COMMAND) {
            colours[i] = COLOUR_COMMAND;
        } else if (box->kind == FRAME_MARKER) {
            colours[i] = COLOUR_MARKER;
        } else {
            colours[i] = painter_colour(&picture->painter, box);
        }
    }
    return colours;
}

int boxes_height(const struct picture *picture)
{
    return ((int)tree_depth(&picture->tree, 0) + 1) * picture->options.row_height;
}

static double percentage(const struct picture *picture, const struct box *box, int side)
{
    uint64_t total = profile_total(picture->sides[side]).weight;
    return total ? 100 * (double)box->sides[side].weight / (double)total : 0;
}

/* What the title cannot tell those who rebuild a graph from its boxes. */
static void write_data(const struct pen *pen, const struct box *box)
{
    const struct value *sides = box->sides;
    if (box->depth > 0 && (box->kind == FRAME_COMMAND || box->kind == FRAME_MARKER)) {
        fprintf(pen->stream, " data-kind=\"%s\"", box->kind == FRAME_MARKER ? "marker" : "command");
    } else if (box->inlined) {
        fputs(" data-kind=\"inlined\"", pen->stream);
    }
    if (!pen->picture->options.no_embed) {
        return;
    }
    if (box->kind == FRAME_USER && box->module[0] == '[') {
        fputs(" data-module=\"", pen->stream);
        markup_write(box->module, pen->stream);
        fputc('"', pen->stream);
    }
    if (pen->picture->diff_colours) {
        fprintf(pen->stream,
                " data-samples=\"%" PRIu64 " %" PRIu64 "\" data-weight=\"%" PRIu64 " %" PRIu64 "\"",
                sides[0].samples, sides[1].samples, sides[0].weight, sides[1].weight);
    } else if (sides[0].samples != sides[0].weight) {
        fprintf(pen->stream, " data-samples=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\"",
                sides[0].samples, sides[0].weight);
    }
}

static void write_title(const struct pen *pen, const struct box *box)
{
    const struct picture *picture = pen->picture;
    int last = picture->side_count - 1;
    struct value own = box->sides[last];
    uint64_t count = event_amount(profile_event(picture_profile(picture)), own);
    fputs("<title>", pen->stream);
    markup_write_clean(text_string(&pen->name), pen->stream);
    fprintf(pen->stream, "%s (%s ", kernel_mark(box), grouped(count).digits);
    markup_write(picture->options.count_name, pen->stream);
    fprintf(pen->stream, ", %.2f%%", percentage(picture, box, last));
    if (picture->diff_colours) {
        fprintf(pen->stream, "; %+.2f%%",
                percentage(picture, box, 1) - percentage(picture, box, 0));
    }
    fputs(")</title>", pen->stream);
}

static void write_box(struct pen *pen, const struct box *box, uint32_t colour)
{
    int y = pen->root_y + (int)box->depth * pen->rise;
    const struct svg_options *options = &pen->picture->options;
    double span = options->width - 2 * PICTURE_MARGIN;
    double x = PICTURE_MARGIN + box->start * span;
    double width = box->width * span;
    markup_clean(&pen->name, box->name);
    fputs("<g", pen->stream);
    write_data(pen, box);
    fputc('>', pen->stream);
    write_title(pen, box);
    fprintf(pen->stream,
            "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"%s/>", x, y,
            width, options->row_height - 1, colour,
            width >= NARROWEST_APART ? " class=\"apart\"" : "");

    double columns = (width - 2 * LABEL_INSET) / (options->font_size * COLUMN_WIDTH);
    label_fit(&pen->label, text_string(&pen->name), columns > 0 ? (size_t)columns : 0);
    if (pen->label.length > 0) {
        bool vanished =
            pen->picture->diff_colours && diff_colours_is_gone(pen->picture->diff_colours, box);
        fprintf(pen->stream, "<text x=\"%.2f\" y=\"%.1f\"%s>", x + LABEL_INSET,
                y + (options->row_height - 1) / 2.0 + options->font_size * 0.35,
                vanished ? " class=\"vanished\"" : "");
        markup_write_clean(text_string(&pen->label), pen->stream);
        fputs("</text>", pen->stream);
    }
    fputs("</g>\n", pen->stream);
}

static void write_remnant(const struct pen *pen, const struct box *parent, double from, double to)
{
    const struct svg_options *options = &pen->picture->options;
    double span = options->width - 2 * PICTURE_MARGIN;
    int y = pen->root_y + (int)parent->depth * pen->rise;
    y += options->inverted ? options->row_height : -1 - REMNANT_HEIGHT;
    if ((to - from) * span >= 1) {
        fprintf(pen->stream, "M%.1f %dH%.1fv%dH%.1fz", PICTURE_MARGIN + from * span, y,
                PICTURE_MARGIN + to * span, REMNANT_HEIGHT, PICTURE_MARGIN + from * span);
    }
}

/* A low strip stands for callees that are too narrow to draw, so that they do not pass for their
 * caller's own time. */
static void write_remnants(const struct pen *pen)
{
    const struct tree *tree = &pen->picture->tree;
    struct level {
        const struct box *box;
        double drawn_to; /* where its latest child ends */
    } *path = memory_new((size_t)tree_depth(tree, 0) + 1, sizeof *path);
    size_t length = 0;
    fputs("<path id=\"remnants\" d=\"", pen->stream);
    for (size_t i = 0; i <= tree->boxes.count; i++) {
        const struct box *box = i < tree->boxes.count ? &tree->boxes.items[i] : NULL;
        while (length > (box ? box->depth : 0)) {
            struct level done = path[--length];
            write_remnant(pen, done.box, done.drawn_to, done.box->start + done.box->children_width);
        }
        if (box && length > 0) {
            write_remnant(pen, path[length - 1].box, path[length - 1].drawn_to, box->start);
            path[length - 1].drawn_to = box->start + box->width;
        }
        if (box) {
            path[length++] = (struct level){box, box->start};
        }
    }
    fputs("\"/>\n", pen->stream);
    free(path);
}

void boxes_write(const struct picture *picture, const uint32_t *colours, int top, FILE *stream)
{
    const struct svg_options *options = &picture->options;
    fprintf(stream, "<g id=\"frames\" font-size=\"%g\" font-family=\"", options->font_size);
    markup_write(options->font, stream);
    fputs("\" data-unit=\"", stream);
    markup_write(profile_event(picture_profile(picture))->unit.name, stream);
    fprintf(stream, "\"%s%s>\n", options->reversed ? " data-reversed=\"true\"" : "",
            picture->tree.omitted ? " data-omitted=\"true\"" : "");

    struct pen pen = {
        .picture = picture,
        .stream = stream,
        .root_y = options->inverted ? top : top + boxes_height(picture) - options->row_height,
        .rise = options->inverted ? options->row_height : -options->row_height,
    };
    for (size_t i = 0; i < picture->tree.boxes.count; i++) {
        write_box(&pen, &picture->tree.boxes.items[i], colours[i]);
    }
    fputs("</g>\n", stream);
    if (picture->tree.omitted) {
        write_remnants(&pen);
    }
    text_release(&pen.name);
    text_release(&pen.label);
}
