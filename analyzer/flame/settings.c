#include "analyzer/flame/settings.h"

#include "analyzer/flame/json_values.h"
#include "analyzer/flame/markup.h"
#include "analyzer/flame/symbol_json.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* In a browser narrower boxes only blur, and a zoom brings them out. */
static const double PAGE_MINIMUM = 0.5;

static void set_heading(json_t *settings, const struct heading *heading)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < heading->lines.count; i++) {
        const struct heading_line *line = &heading->lines.items[i];
        json_array_append_new(lines, json_pack("{ss ss}", "role", line->role, "text", line->text));
    }
    json_t *legend = json_array();
    for (size_t i = 0; i < heading->legend.count; i++) {
        const struct legend_entry *entry = &heading->legend.items[i];
        json_array_append_new(legend, json_pack("{ss so ss}", "label", entry->label, "ramp",
                                                ramp_json(&entry->ramp), "style",
                                                entry->style ? entry->style : ""));
    }
    json_object_set_new(settings, "lines", lines);
    json_object_set_new(settings, "legend", legend);
}

static void set_look(json_t *settings, const struct svg_options *options)
{
    json_t *palette = json_array();
    for (size_t i = 0; i < palette_size(options->palette); i++) {
        const struct shade *shade = &options->palette->shades[i];
        json_array_append_new(palette, json_pack("{ss so}", "pattern", shade->pattern, "ramp",
                                                 ramp_json(shade->ramp)));
    }
    json_object_set_new(settings, "palette", palette);
    json_object_set_new(settings, "colours",
                        json_pack("{si si si}", "command", COLOUR_COMMAND, "marker", COLOUR_MARKER,
                                  "noise", COLOUR_NOISE));
    json_object_set_new(settings, "stateColours",
                        json_pack("[iii]", STATE_COLOURS[STATE_RUNNING],
                                  STATE_COLOURS[STATE_RUNNABLE], STATE_COLOURS[STATE_BLOCKED]));
    json_object_set_new(settings, "chart", json_boolean(options->chart));
    json_object_set_new(settings, "countName", text_json(options->count_name));
    json_object_set_new(settings, "nameType", text_json(options->name_type));
    json_object_set_new(settings, "font", text_json(options->font));
    json_object_set_new(settings, "background", text_json(options->background));
    json_object_set_new(settings, "darkBackground",
                        json_boolean(colour_is_dark(options->background)));
    json_object_set_new(settings, "fontSize", json_real(options->font_size));
    json_object_set_new(settings, "rowHeight", json_integer(options->row_height));
    json_object_set_new(settings, "reversed", json_boolean(options->reversed));
    json_object_set_new(settings, "withInterpreter", json_boolean(options->with_interpreter));
    json_object_set_new(settings, "inverted", json_boolean(options->inverted));

    double pixels = options->minimum_unit == SVG_MINIMUM_PIXELS ? options->minimum : 0;
    double share = options->minimum_unit == SVG_MINIMUM_PERCENT ? options->minimum / 100 : 0;
    json_object_set_new(settings, "minimumPixels", json_real(fmax(pixels, PAGE_MINIMUM)));
    json_object_set_new(settings, "minimumShare", json_real(share));
}

static void set_origin(json_t *settings, const struct picture *picture)
{
    const struct profile *profile = picture_profile(picture);
    bool from_boxes = picture->options.no_embed || picture->options.chart;
    bool timed = !picture->diff_colours && !from_boxes;
    bool partial = from_boxes && (picture->tree.omitted || picture->folded);
    bool cut_short = picture->sides[0]->quality.lower_bounds || profile->quality.lower_bounds;
    json_object_set_new(settings, "selfHoldsCallees",
                        json_boolean(cut_short || (partial && picture->options.chart)));
    json_object_set_new(settings, "unit", text_json(profile_event(profile)->unit.name));
    json_object_set_new(settings, "offCpu", json_boolean(event_is_wait(profile_event(profile))));
    json_object_set_new(settings, "wall", json_boolean(event_is_wall(profile_event(profile))));
    json_object_set_new(settings, "byState", json_boolean(picture->by_state));
    json_object_set_new(settings, "offsetSeconds",
                        json_real((double)profile->origin.offset_ns / 1e9));
    json_object_set_new(settings, "partial", json_boolean(partial || cut_short));
    json_object_set_new(settings, "seconds", json_real((double)profile->origin.duration_ns / 1e9));
    json_object_set_new(settings, "sliceSeconds",
                        json_real(timed ? (double)profile->rows.slice_ns / 1e9 : 0));
}

void settings_write(const struct picture *picture, const struct heading *heading, FILE *stream)
{
    json_t *settings = json_object();
    set_heading(settings, heading);
    set_look(settings, &picture->options);
    set_origin(settings, picture);
    symbol_json_add(settings, picture);
    if (picture->options.annotations) {
        json_object_set(settings, "annotations", picture->options.annotations);
    }
    /* Source text may hold characters that XML cannot. */
    char *text = json_dumps(settings, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (!text) {
        out_of_memory();
    }
    fputs("<desc id=\"settings\">", stream);
    markup_write_clean(text, stream);
    fputs("</desc>\n", stream);
    free(text);
    json_decref(settings);
}
