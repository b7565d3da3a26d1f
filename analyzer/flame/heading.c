#include "analyzer/flame/heading.h"

#include "analyzer/flame/chart.h"
#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/diff_heading.h"
#include "analyzer/flame/markup.h"
#include "analyzer/output/provenance.h"
#include "analyzer/output/trust.h"

#include <stdlib.h>
#include <string.h>

enum {
    TITLE_SIZE = 18,
    TEXT_SIZE = 12,
    SWATCH_WIDTH = 20,
    LEGEND_ROW = 20,
};

/* In ems, on the generous side, since the font is the reader's. */
static const double TITLE_LETTER = 0.68;
static const double TEXT_LETTER = 0.58;

static const double DOUBTFUL_SHARE = 0.05;

static void add_line(struct heading *heading, const char *role, const char *lead, const char *text)
{
    if (!text || !*text) {
        return;
    }
    struct text shown = {0};
    markup_clean(&shown, text);
    ARRAY_PUSH(heading->lines, {role, string_format("%s%s", lead, text_string(&shown))});
    text_release(&shown);
}

static const char *side_lead(const struct picture *picture, int side)
{
    return !picture->diff_colours ? "" : side == 0 ? "Before: " : "After: ";
}

/* So much is missing that the picture may mislead. */
static bool is_doubtful(const struct profile *profile)
{
    uint64_t missing = profile->quality.lost + profile_flagged(profile, ROW_INCOMPLETE).samples;
    return (double)missing > DOUBTFUL_SHARE * (double)profile_total(profile).samples;
}

/* Frees the text. */
static void take_line(struct heading *heading, const char *role, char *text)
{
    add_line(heading, role, "", text);
    free(text);
}

static void add_diff_lines(struct heading *heading, const struct picture *picture)
{
    const struct comparison *comparison = picture->diff_colours->comparison;
    for (size_t i = 0; i < comparison->warnings.count; i++) {
        add_line(heading, "warning", "", comparison->warnings.items[i]);
    }
    take_line(heading, "trust", diff_heading_time_line(picture));
    add_line(heading, "trust", "", diff_heading_noise_line(picture));
    add_line(heading, "widths", "",
             "A box's width is the mean of its two shares, so code that is gone still shows.");
    take_line(heading, "listed", diff_heading_list_line(picture, true));
    take_line(heading, "listed", diff_heading_list_line(picture, false));
}

static void compose_lines(struct heading *heading, const struct picture *picture)
{
    add_line(heading, "title", "", picture->options.title);
    add_line(heading, "subtitle", "", picture->options.subtitle);
    for (int side = 0; side < picture->side_count; side++) {
        struct text line = {0};
        if (!picture->options.no_embed) {
            provenance_line(picture->sides[side], &line);
        }
        add_line(heading, "subtitle", side_lead(picture, side), text_string(&line));
        text_truncate(&line, 0);
        trust_line(picture->sides[side], &line);
        add_line(heading, is_doubtful(picture->sides[side]) ? "trust warning" : "trust",
                 side_lead(picture, side), text_string(&line));
        text_release(&line);
    }
    for (int side = 0; side < picture->side_count; side++) {
        const struct profile *profile = picture->sides[side];
        for (size_t i = 0; i < profile->notes.count; i++) {
            const char *note = profile->notes.items[i];
            if (!picture->diff_colours || !profile_has_note(picture->sides[1 - side], note)) {
                add_line(heading, "note", side_lead(picture, side), note);
            } else if (side == 0) {
                add_line(heading, "note", "", note);
            }
        }
    }
    if (picture->diff_colours) {
        add_diff_lines(heading, picture);
    }
    if (picture->options.chart) {
        add_line(heading, "note", "", "Left to right is the order of time, and not the alphabet.");
        add_line(heading, "note", "", chart_caveat(picture_profile(picture)));
    }
    if (picture->folded) {
        /* A page that has the whole profile has a switch in place of this line. */
        add_line(heading, picture->options.no_embed || picture->options.chart ? "note" : "folded",
                 "", "The interpreter's own frames are folded into their callers.");
    }
    add_line(heading, "note", "", picture->options.note);
}

/* Says so in the legend where kernel frames were guessed from their names. */
static const char *shade_label(const struct painter *painter, const char *legend)
{
    if (painter->likely_kernel && strcmp(legend, LEGEND_KERNEL) == 0) {
        return "Kernel, judging by names";
    }
    return painter->likely_kernel && strcmp(legend, LEGEND_USER) == 0 ? "Other" : legend;
}

static void add_state_legend(struct heading *heading)
{
    static const char *const labels[STATE_COUNT] = {"Running", "Runnable", "Blocked"};
    for (int state = 0; state < STATE_COUNT; state++) {
        ARRAY_PUSH(heading->legend,
                   {labels[state], .ramp = {STATE_COLOURS[state], STATE_COLOURS[state]}});
    }
    ARRAY_PUSH(heading->legend, {"Mixed", .ramp = {COLOUR_COMMAND, COLOUR_COMMAND}});
}

static void compose_legend(struct heading *heading, const struct picture *picture)
{
    bool has_marker = false;
    bool has_inlined = false;
    bool has_vanished = false;
    for (size_t i = 0; i < picture->tree.boxes.count; i++) {
        has_marker |= picture->tree.boxes.items[i].kind == FRAME_MARKER;
        has_inlined |= picture->tree.boxes.items[i].inlined;
        has_vanished |= picture->diff_colours &&
                        diff_colours_is_gone(picture->diff_colours, &picture->tree.boxes.items[i]);
    }
    if (picture->diff_colours) {
        bool negate = picture->options.negate;
        bool timed = picture->diff_colours->measure == BY_TIME;
        ARRAY_PUSH(heading->legend,
                   {timed ? "More time" : "Grew", .ramp = *diff_colours_ramp(true, negate)});
        ARRAY_PUSH(heading->legend,
                   {timed ? "Less time" : "Shrank", .ramp = *diff_colours_ramp(false, negate)});
        ARRAY_PUSH(heading->legend, {"Within noise", .ramp = {COLOUR_NOISE, COLOUR_NOISE}});
    }
    const struct palette *palette = picture->painter.palette;
    for (size_t i = palette_size(palette); i-- > 0;) {
        if (picture->painter.used[i] && palette->shades[i].legend) {
            ARRAY_PUSH(heading->legend, {shade_label(&picture->painter, palette->shades[i].legend),
                                         .ramp = *palette->shades[i].ramp});
        }
    }
    if (picture->by_state) {
        add_state_legend(heading);
    } else if (has_marker && !picture->diff_colours) {
        ARRAY_PUSH(heading->legend, {"Marker, not code", .ramp = {COLOUR_MARKER, COLOUR_MARKER}});
    }
    if (has_vanished) {
        ARRAY_PUSH(heading->legend, {"Gone", .style = "vanished"});
    }
    if (has_inlined) {
        ARRAY_PUSH(heading->legend, {"Inlined", .style = "inlined"});
    }
}

void heading_compose(struct heading *heading, const struct picture *picture)
{
    *heading = (struct heading){.width = picture->options.width};
    if (picture->options.back_address) {
        struct text label = {0};
        markup_clean(&label, picture->options.back_label);
        heading->back_address = picture->options.back_address;
        heading->back_text = string_format("← %s", text_string(&label));
        text_release(&label);
    }
    compose_lines(heading, picture);
    compose_legend(heading, picture);
}

/* These measure when `stream` is NULL. Each starts at `y`, and returns where it ends. */

static int lay_out_line(const struct heading *heading, const struct heading_line *line, int y,
                        FILE *stream)
{
    bool is_title = strcmp(line->role, "title") == 0;
    double letter = is_title ? TITLE_SIZE * TITLE_LETTER : TEXT_SIZE * TEXT_LETTER;
    size_t columns = (size_t)((heading->width - 2 * PICTURE_MARGIN) / letter);
    struct text row = {0};
    for (const char *rest = line->text; *rest; rest += strspn(rest, " ")) {
        size_t length = markup_fitting_words(rest, columns);
        y += is_title ? TITLE_SIZE + 6 : TEXT_SIZE + 5;
        if (stream) {
            text_truncate(&row, 0);
            text_add(&row, rest, length);
            fprintf(stream, "<text class=\"%s\" x=\"%d\" y=\"%d\">", line->role, PICTURE_MARGIN, y);
            markup_write_clean(text_string(&row), stream);
            fputs("</text>\n", stream);
        }
        rest += length;
    }
    text_release(&row);
    return y + (is_title ? 3 : 0);
}

static void write_legend_entry(const struct legend_entry *entry, int x, int y, FILE *stream)
{
    enum {
        STRIPES = 4,
        STRIPE_WIDTH = SWATCH_WIDTH / STRIPES
    };
    for (int i = 0; i < STRIPES && !entry->style; i++) {
        unsigned step = (unsigned)i * 255 / (STRIPES - 1);
        fprintf(stream, "<path d=\"M%d %dh%dv11h-%dz\" fill=\"#%06x\"/>", x + i * STRIPE_WIDTH,
                y - 10, SWATCH_WIDTH - i * STRIPE_WIDTH, SWATCH_WIDTH - i * STRIPE_WIDTH,
                ramp_colour(&entry->ramp, step));
    }
    fprintf(stream, "<text class=\"legend %s\" x=\"%d\" y=\"%d\">%s</text>\n",
            entry->style ? entry->style : "", entry->style ? x : x + SWATCH_WIDTH + 6, y,
            entry->label);
}

static int lay_out_legend(const struct heading *heading, int y, FILE *stream)
{
    int x = heading->width;
    for (size_t i = 0; i < heading->legend.count; i++) {
        const struct legend_entry *entry = &heading->legend.items[i];
        int width = (entry->style ? 0 : SWATCH_WIDTH + 6) +
                    (int)((double)strlen(entry->label) * TEXT_SIZE * TEXT_LETTER);
        if (x + width > heading->width - PICTURE_MARGIN) {
            x = PICTURE_MARGIN;
            y += LEGEND_ROW;
        }
        if (stream) {
            write_legend_entry(entry, x, y, stream);
        }
        x += width + 14;
    }
    return y;
}

static int lay_out_link(const struct heading *heading, int y, FILE *stream)
{
    if (stream) {
        fputs("<a href=\"", stream);
        markup_write(heading->back_address, stream);
        fputs("\">", stream);
    }
    y = lay_out_line(heading, &(struct heading_line){"back", heading->back_text}, y, stream);
    if (stream) {
        fputs("</a>\n", stream);
    }
    return y;
}

static int lay_out(const struct heading *heading, FILE *stream)
{
    int y = heading->back_address ? lay_out_link(heading, 6, stream) : 6;
    for (size_t i = 0; i < heading->lines.count; i++) {
        y = lay_out_line(heading, &heading->lines.items[i], y, stream);
    }
    return lay_out_legend(heading, y + 2, stream) + 14;
}

int heading_height(const struct heading *heading)
{
    return lay_out(heading, NULL);
}

void heading_write(const struct heading *heading, FILE *stream)
{
    fputs("<g id=\"heading\">\n", stream);
    lay_out(heading, stream);
    fputs("</g>\n", stream);
}

void heading_release(struct heading *heading)
{
    for (size_t i = 0; i < heading->lines.count; i++) {
        free(heading->lines.items[i].text);
    }
    free(heading->lines.items);
    free(heading->legend.items);
    free(heading->back_text);
}
