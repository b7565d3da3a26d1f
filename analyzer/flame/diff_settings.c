#include "analyzer/flame/diff_settings.h"

#include "analyzer/diff/named_changes.h"
#include "analyzer/diff/rows.h"
#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/diff_heading.h"
#include "analyzer/flame/json_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NULL for one that is not significant, and has the usual limits. */
static json_t *judgement_json(const struct diff_colours *diff_colours, const struct change *change)
{
    if (change && change->unavailable) {
        return json_pack("{s[] ss ss}", "limits", "share", "n/a", "time", "n/a");
    }
    bool usual = !change || (!change->total.significant && !change->time.significant);
    json_t *limits = json_array();
    for (enum diff_measure measure = BY_SHARE; measure <= diff_colours->measure; measure++) {
        double limit = diff_colours_limit(diff_colours, change, measure);
        usual &= limit == diff_colours->usual_limits[measure];
        json_array_append_new(limits, json_real(limit));
    }
    if (usual) {
        json_decref(limits);
        return NULL;
    }
    return json_pack("{so ss ss}", "limits", limits, "share",
                     change->total.significant ? diff_verdict(change) : "", "time",
                     change->time.significant ? time_verdict(&change->time) : "");
}

/* Takes over the key. */
static void judge(json_t *table, json_t *key, const struct picture *picture,
                  const struct change *change)
{
    json_t *judgement = judgement_json(picture->diff_colours, change);
    if (judgement) {
        json_object_set_new(table, json_string_value(key), judgement);
    }
    json_decref(key);
}

static json_t *one_sided_json(const struct picture *picture, bool vanished)
{
    struct one_sided list = diff_heading_list(picture, vanished);
    json_t *functions = json_array();
    for (size_t i = 0; i < list.changes.count; i++) {
        const struct change *change = list.changes.items[i];
        json_array_append_new(functions,
                              json_pack("{so sb sf}", "name", text_json(change->name), "kernel",
                                        change->kernel, "share",
                                        (change->total.before + change->total.after) / 100));
    }
    free(list.changes.items);
    return json_pack("{so sI}", "functions", functions, "leftOut", (json_int_t)list.left_out);
}

static json_t *time_json(const struct picture *picture)
{
    const struct diff_colours *diff_colours = picture->diff_colours;
    if (diff_colours->measure != BY_TIME) {
        return json_null();
    }
    return json_pack("{ss s[ff] sb sb}", "name", diff_heading_time_name(picture), "seconds",
                     diff_colours->seconds[0], diff_colours->seconds[1], "perRequest",
                     diff_heading_is_per_request(picture), "hasVerdicts",
                     !diff_colours->comparison->times.function_obstacle);
}

json_t *diff_settings_new(const struct picture *picture)
{
    const struct diff_colours *diff_colours = picture->diff_colours;
    bool negate = picture->options.negate;
    json_t *settings = json_pack(
        "{so so s[ff] s{} s{} s[] so so so}", "grew", ramp_json(diff_colours_ramp(true, negate)),
        "shrank", ramp_json(diff_colours_ramp(false, negate)), "usualLimits",
        diff_colours->usual_limits[BY_SHARE], diff_colours->usual_limits[BY_TIME], "functions",
        "groups", "renamed", "time", time_json(picture), "gone", one_sided_json(picture, true),
        "new", one_sided_json(picture, false));
    judge(json_object_get(settings, "functions"), json_string(""), picture, &diff_colours->whole);
    return settings;
}

void diff_settings_add_symbol(json_t *settings, const struct picture *picture, const char *name,
                              const char *drawn_name, bool kernel)
{
    if (strcmp(name, drawn_name) != 0) {
        json_array_append_new(json_object_get(settings, "renamed"),
                              json_pack("[oo]", key_json(drawn_name, kernel), text_json(name)));
    } else {
        judge(json_object_get(settings, "functions"), key_json(name, kernel), picture,
              diff_colours_find(picture->diff_colours, name, kernel));
    }
}

void diff_settings_add_group(json_t *settings, const struct picture *picture, const char *name)
{
    struct change change;
    struct error unknown_group;
    if (comparison_judge(picture->diff_colours->comparison, (struct query){.text = name}, &change,
                         &unknown_group)) {
        judge(json_object_get(settings, "groups"), json_string(name), picture, &change);
        free(change.matched.names.items);
    }
}
