#include "analyzer/write/svg/settings.h"

#include "analyzer/groups.h"
#include "analyzer/selection.h"
#include "analyzer/write/svg/contrast.h"
#include "analyzer/write/svg/markup.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In a browser narrower boxes only blur, and a zoom brings them out. */
static const double PAGE_MINIMUM = 0.5;

/* The page knows a symbol by its name, with "_[k]" in the kernel. */
static json_t *key_json(const char *name, bool kernel)
{
    struct text key = {0};
    markup_clean(&key, name);
    text_add_string(&key, kernel ? KERNEL_SUFFIX : "");
    json_t *json = json_string(text_string(&key));
    text_release(&key);
    return json;
}

static json_t *text_json(const char *text)
{
    return key_json(text, false);
}

static json_t *ramp_json(const struct ramp *ramp)
{
    return json_pack("{si si}", "from", (int)ramp->from, "to", (int)ramp->to);
}

/* A name, in the kernel or outside it, as one of the sides has it. */
struct symbol {
    const char *name;
    const char *drawn_name;
    bool kernel;
    bool may_be_kernel;
    bool may_be_known; /* false for most names that enter no group */
};

struct symbols {
    ARRAY(struct symbol) list;
    bool kernel_absent; /* from either side */
    bool kernel_unmarked;
};

static void list_symbols(const struct picture *picture, int side, struct symbols *symbols)
{
    const struct profile *profile = picture->sides[side];
    enum kernel_view view = kernel_view(profile);
    symbols->kernel_absent |= view == KERNEL_ABSENT;
    symbols->kernel_unmarked |= view == KERNEL_UNMARKED;
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    bool *listed = memory_new(profile->strings.strings.count * 2, sizeof *listed);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        bool kernel = frame->kind == FRAME_KERNEL;
        const char *name = profile_string(profile, frame->name);
        bool may_be_renamed = picture->contrast && side == 0;
        if (!listed[frame->name * 2 + kernel]) {
            listed[frame->name * 2 + kernel] = true;
            ARRAY_PUSH(symbols->list,
                       {name, may_be_renamed ? picture->contrast->before_names[i] : name, kernel,
                        kernel || view == KERNEL_UNMARKED, name_sieve_passes(&sieve, name)});
        }
    }
    free(listed);
}

static const char *why_unavailable(const struct group *group, const struct symbols *symbols)
{
    if (symbols->kernel_unmarked && group->kind != GROUP_FUNCTIONS) {
        return "the input does not mark its kernel frames";
    }
    return symbols->kernel_absent && group->kind != GROUP_USER
               ? "the profile shows no kernel stacks"
               : "";
}

static json_t *group_json(const struct group *group, const struct symbols *symbols)
{
    static const char *const kinds[] = {
        [GROUP_FUNCTIONS] = "functions", [GROUP_KERNEL] = "kernel", [GROUP_USER] = "user"};
    json_t *enters = json_array();
    json_t *leaves = json_array();
    for (size_t i = 0; group->kind == GROUP_FUNCTIONS && i < symbols->list.count; i++) {
        const struct symbol *symbol = &symbols->list.items[i];
        bool asked = symbol->may_be_kernel && (symbol->may_be_known || *group->until);
        enum group_role role = asked ? group_role(group, symbol->name) : GROUP_PASSES;
        if (role != GROUP_PASSES) {
            json_array_append_new(role == GROUP_ENTERS ? enters : leaves,
                                  key_json(symbol->drawn_name, symbol->kernel));
        }
    }
    return json_pack("{ss ss ss so so ss}", "name", group->name, "meaning", group->meaning, "kind",
                     kinds[group->kind], "enters", enters, "leaves", leaves, "unavailable",
                     why_unavailable(group, symbols));
}

static json_t *aliases_json(const struct group *group)
{
    json_t *names = json_array();
    for (const char *const *name = group->names; *name; name++) {
        json_array_append_new(names, json_string(*name));
    }
    return names;
}

static json_t *likely_kernel_json(const struct picture *picture)
{
    const struct profile *profile = picture_profile(picture);
    const bool *likely = picture->contrast ? NULL : picture->painter.likely_kernel;
    json_t *names = json_array();
    for (size_t i = 0; likely && i < profile->frames.count; i++) {
        if (likely[i]) {
            json_array_append_new(
                names, text_json(profile_string(profile, profile->frames.items[i].name)));
        }
    }
    return names;
}

static json_t *contrast_json(const struct picture *picture, const struct symbols *symbols)
{
    const struct contrast *contrast = picture->contrast;
    if (!contrast) {
        return json_null();
    }
    json_t *limits = json_array();
    json_t *renamed = json_array();
    for (size_t i = 0; i < symbols->list.count; i++) {
        const struct symbol *symbol = &symbols->list.items[i];
        double limit = contrast_limit(contrast, symbol->name, symbol->kernel);
        if (strcmp(symbol->name, symbol->drawn_name) != 0) {
            json_array_append_new(renamed, json_pack("[oo]", key_json(symbol->name, symbol->kernel),
                                                     text_json(symbol->drawn_name)));
        } else if (limit != contrast->usual_limit) {
            json_array_append_new(limits, json_pack("[oo]", key_json(symbol->name, symbol->kernel),
                                                    isnan(limit) ? json_null() : json_real(limit)));
        }
    }
    bool negate = picture->options.negate;
    return json_pack("{so so sf so so}", "grew", ramp_json(contrast_ramp(true, negate)), "shrank",
                     ramp_json(contrast_ramp(false, negate)), "usualLimit", contrast->usual_limit,
                     "limits", limits, "renamed", renamed);
}

static void set_knowledge(json_t *settings, const struct picture *picture)
{
    struct symbols symbols = {0};
    for (int side = 0; side < picture->side_count; side++) {
        list_symbols(picture, side, &symbols);
    }
    json_t *known = json_array();
    json_t *aliases = json_array();
    for (const struct group *group = groups; group->name; group++) {
        if (group->kind == GROUP_ALIASES) {
            json_array_append_new(aliases, aliases_json(group));
        } else {
            json_array_append_new(known, group_json(group, &symbols));
        }
    }
    json_object_set_new(settings, "groups", known);
    json_object_set_new(settings, "aliases", aliases);
    json_object_set_new(settings, "likelyKernel", likely_kernel_json(picture));
    json_object_set_new(settings, "contrast", contrast_json(picture, &symbols));
    json_object_set_new(settings, "kernelAbsent", json_boolean(symbols.kernel_absent));
    free(symbols.list.items);
}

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
    json_object_set_new(settings, "countName", text_json(options->count_name));
    json_object_set_new(settings, "nameType", text_json(options->name_type));
    json_object_set_new(settings, "font", text_json(options->font));
    json_object_set_new(settings, "background", text_json(options->background));
    json_object_set_new(settings, "fontSize", json_real(options->font_size));
    json_object_set_new(settings, "rowHeight", json_integer(options->row_height));
    json_object_set_new(settings, "reversed", json_boolean(options->reversed));
    json_object_set_new(settings, "inverted", json_boolean(options->inverted));

    double pixels = options->minimum_unit == SVG_MINIMUM_PIXELS ? options->minimum : 0;
    double share = options->minimum_unit == SVG_MINIMUM_PERCENT ? options->minimum / 100 : 0;
    json_object_set_new(settings, "minimumPixels", json_real(fmax(pixels, PAGE_MINIMUM)));
    json_object_set_new(settings, "minimumShare", json_real(share));
}

static void set_origin(json_t *settings, const struct picture *picture)
{
    const struct profile *profile = picture_profile(picture);
    bool timed = !picture->contrast && !picture->options.no_embed;
    bool partial = picture->options.no_embed && picture->tree.omitted;
    partial |= picture->sides[0]->quality.lower_bounds || profile->quality.lower_bounds;
    json_object_set_new(settings, "unit", text_json(profile->origin.unit));
    json_object_set_new(settings, "offCpu", json_boolean(profile->origin.off_cpu));
    json_object_set_new(settings, "partial", json_boolean(partial));
    json_object_set_new(settings, "seconds", json_real((double)profile->origin.duration_ns / 1e9));
    json_object_set_new(settings, "sliceSeconds",
                        json_real(timed ? (double)profile->slice_ns / 1e9 : 0));
}

void settings_write(const struct picture *picture, const struct heading *heading, FILE *stream)
{
    json_t *settings = json_object();
    set_heading(settings, heading);
    set_look(settings, &picture->options);
    set_origin(settings, picture);
    set_knowledge(settings, picture);
    char *text = json_dumps(settings, JSON_COMPACT);
    if (!text) {
        out_of_memory();
    }
    fputs("<desc id=\"settings\">", stream);
    markup_write_clean(text, stream);
    fputs("</desc>\n", stream);
    free(text);
    json_decref(settings);
}
