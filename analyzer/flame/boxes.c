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

struct box_writer {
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
        } else if (picture->by_state && box->depth > 0) {
            colours[i] = state_colour(&box->states);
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
    return total ? 100 * (double)box_value(box, side).weight / (double)total : 0;
}

/* Without this, callees that are not drawn would pass for the box's own time. */
static void write_self(const struct box_writer *writer, const struct box *box)
{
    const struct picture *picture = writer->picture;
    if (!picture->tree.omitted || picture->options.chart || !(box->children_width > 0)) {
        return;
    }
    for (int side = 0; side < picture->side_count; side++) {
        fprintf(writer->stream, "%s%" PRIu64 " %" PRIu64, side == 0 ? " data-self=\"" : " ",
                box->sides[side].samples - box->callees[side].samples,
                box->sides[side].weight - box->callees[side].weight);
    }
    fputc('"', writer->stream);
}

/* The data- attributes: what the title lacks for rebuilding a profile from the boxes. */
static void write_data(const struct box_writer *writer, const struct box *box)
{
    const struct value *sides = box->sides;
    if (box->depth > 0 && (box->kind == FRAME_COMMAND || box->kind == FRAME_MARKER)) {
        fprintf(writer->stream, " data-kind=\"%s\"",
                box->kind == FRAME_MARKER ? "marker" : "command");
    } else if (box->inlined) {
        fputs(" data-kind=\"inlined\"", writer->stream);
    }
    if (writer->picture->options.chart) {
        fprintf(writer->stream, " data-start=\"%" PRIu64 "\"", box->weight_before);
    } else if (!writer->picture->options.no_embed) {
        return;
    }
    if (frame_runtime_word(box->kind)) {
        fprintf(writer->stream, " data-runtime=\"%s\"", frame_runtime_word(box->kind));
    } else if (box->kind == FRAME_USER && box->module[0] == '[') {
        fputs(" data-module=\"", writer->stream);
        markup_write(box->module, writer->stream);
        fputc('"', writer->stream);
    }
    write_self(writer, box);
    for (int side = 0; side < SIDE_LIMIT; side++) {
        if (!value_is_zero(box->stand_ins[side])) {
            fprintf(writer->stream, " data-stand-in=\"%d\"", side);
        }
    }
    if (writer->picture->diff_colours) {
        fprintf(writer->stream,
                " data-samples=\"%" PRIu64 " %" PRIu64 "\" data-weight=\"%" PRIu64 " %" PRIu64 "\"",
                sides[0].samples, sides[1].samples, sides[0].weight, sides[1].weight);
    } else if (sides[0].samples != sides[0].weight) {
        fprintf(writer->stream, " data-samples=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\"",
                sides[0].samples, sides[0].weight);
    }
}

static void write_title(const struct box_writer *writer, const struct box *box)
{
    const struct picture *picture = writer->picture;
    int last = picture->side_count - 1;
    struct value own = box_value(box, last);
    uint64_t count = event_amount(profile_event(picture_profile(picture)), own);
    fputs("<title>", writer->stream);
    markup_write_clean(text_string(&writer->name), writer->stream);
    fprintf(writer->stream, "%s (%s ", kernel_mark(box), grouped(count).digits);
    markup_write(picture->options.count_name, writer->stream);
    fprintf(writer->stream, ", %.2f%%", percentage(picture, box, last));
    if (picture->diff_colours) {
        fprintf(writer->stream, "; %+.2f%%",
                percentage(picture, box, 1) - percentage(picture, box, 0));
    }
    fputs(")</title>", writer->stream);
}

static void write_box(struct box_writer *writer, const struct box *box, uint32_t colour)
{
    int y = writer->root_y + (int)box->depth * writer->rise;
    const struct svg_options *options = &writer->picture->options;
    double span = options->width - 2 * PICTURE_MARGIN;
    double x = PICTURE_MARGIN + box->start * span;
    double width = box->width * span;
    markup_clean(&writer->name, box->name);
    fputs("<g", writer->stream);
    write_data(writer, box);
    fputc('>', writer->stream);
    write_title(writer, box);
    fprintf(writer->stream,
            "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"%s/>", x, y,
            width, options->row_height - 1, colour,
            width >= NARROWEST_APART ? " class=\"apart\"" : "");

    double columns = (width - 2 * LABEL_INSET) / (options->font_size * COLUMN_WIDTH);
    label_fit(&writer->label, text_string(&writer->name), columns > 0 ? (size_t)columns : 0);
    if (writer->label.length > 0) {
        bool vanished = writer->picture->diff_colours &&
                        diff_colours_is_gone(writer->picture->diff_colours, box);
        fprintf(writer->stream, "<text x=\"%.2f\" y=\"%.1f\"%s>", x + LABEL_INSET,
                y + (options->row_height - 1) / 2.0 + options->font_size * 0.35,
                vanished ? " class=\"vanished\"" : "");
        markup_write_clean(text_string(&writer->label), writer->stream);
        fputs("</text>", writer->stream);
    }
    fputs("</g>\n", writer->stream);
}

static void write_remnant(const struct box_writer *writer, const struct box *parent, double from,
                          double to)
{
    const struct svg_options *options = &writer->picture->options;
    double span = options->width - 2 * PICTURE_MARGIN;
    int y = writer->root_y + (int)parent->depth * writer->rise;
    y += options->inverted ? options->row_height : -1 - REMNANT_HEIGHT;
    if ((to - from) * span >= 1) {
        fprintf(writer->stream, "M%.1f %dH%.1fv%dH%.1fz", PICTURE_MARGIN + from * span, y,
                PICTURE_MARGIN + to * span, REMNANT_HEIGHT, PICTURE_MARGIN + from * span);
    }
}

/* A low strip stands for callees that are too narrow to draw, so that they do not pass for their
 * caller's own time. */
static void write_remnants(const struct box_writer *writer)
{
    const struct tree *tree = &writer->picture->tree;
    struct level {
        const struct box *box;
        double drawn_to; /* where its latest child ends */
    } *path = memory_new((size_t)tree_depth(tree, 0) + 1, sizeof *path);
    size_t length = 0;
    fputs("<path id=\"remnants\" d=\"", writer->stream);
    for (size_t i = 0; i <= tree->boxes.count; i++) {
        const struct box *box = i < tree->boxes.count ? &tree->boxes.items[i] : NULL;
        while (length > (box ? box->depth : 0)) {
            struct level done = path[--length];
            write_remnant(writer, done.box, done.drawn_to,
                          done.box->start + done.box->children_width);
        }
        if (box && length > 0) {
            write_remnant(writer, path[length - 1].box, path[length - 1].drawn_to, box->start);
            path[length - 1].drawn_to = box->start + box->width;
        }
        if (box) {
            path[length++] = (struct level){box, box->start};
        }
    }
    fputs("\"/>\n", writer->stream);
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
            picture->tree.omitted || picture->folded ? " data-omitted=\"true\"" : "");

    struct box_writer writer = {
        .picture = picture,
        .stream = stream,
        .root_y = options->inverted ? top : top + boxes_height(picture) - options->row_height,
        .rise = options->inverted ? options->row_height : -options->row_height,
    };
    for (size_t i = 0; i < picture->tree.boxes.count; i++) {
        write_box(&writer, &picture->tree.boxes.items[i], colours[i]);
    }
    fputs("</g>\n", stream);
    if (picture->tree.omitted && !options->chart) {
        write_remnants(&writer);
    }
    text_release(&writer.name);
    text_release(&writer.label);
}
