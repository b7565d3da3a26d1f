/* A comparison as JSON; table.h declares it. */
#include "analyzer/output/json.h"
#include "analyzer/diff/ratio_output.h"
#include "analyzer/diff/table.h"

#include <math.h>

/* Sets "cpu_us" + suffix, and the same for each request. */
static void set_time(json_t *object, const char *suffix, double microseconds,
                     const struct event *event, double requests)
{
    char key[64];
    snprintf(key, sizeof key, "%s_us%s", event_time_key(event), suffix);
    json_object_set_new(object, key, json_of_real(microseconds));
    if (requests > 0) {
        snprintf(key, sizeof key, "%s_us_per_request%s", event_time_key(event), suffix);
        json_object_set_new(object, key, json_of_real(microseconds / requests));
    }
}

static json_t *side_json(const struct compared_side *side, const struct event *event,
                         double requests)
{
    static const char *const sources[] = {
        [NOISE_ASSUMED] = "independence assumed",
        [NOISE_SLICES] = "time slices",
        [NOISE_REPEATS] = "repeats",
    };
    json_t *object = json_object();
    json_object_set_new(object, "samples", json_of_count(side->samples));
    json_object_set_new(object, "variance", json_string(sources[side->noise]));
    json_object_set_new(object, "pieces", json_of_count(side->pieces));
    set_time(object, "", side->whole_time_ns > 0 ? side->cpu_time_ns / 1e3 : NAN, event, requests);
    json_object_set_new(object, "unsampled_us",
                        json_of_real(side->whole_time_ns > 0 ? side->unsampled_ns / 1e3 : NAN));
    if (!isnan(side->busy_percent)) {
        json_object_set_new(object, "busy", json_of_real(side->busy_percent));
    }
    return object;
}

static json_t *change_json(const struct comparison *comparison, const struct diff_layout *layout,
                           const struct change *change)
{
    double before = change_before(change);
    double after = change_after(change);
    json_t *object = json_object();
    json_object_set_new(object, "name", json_of_bytes(change->name));
    json_object_set_new(object, "before", json_of_real(before));
    json_object_set_new(object, "after", json_of_real(after));
    json_object_set_new(object, "delta", json_of_real(after - before));
    json_object_set_new(object, "significant", json_boolean(change->total.significant));
    json_object_set_new(object, "verdict", json_string(diff_verdict(change)));
    json_object_set_new(object, "p_value", json_of_real(change->total.p_value));
    json_object_set_new(object, "self_before",
                        json_of_real(isnan(before) ? NAN : change->self.before));
    json_object_set_new(object, "self_after",
                        json_of_real(isnan(after) ? NAN : change->self.after));
    json_object_set_new(object, "self_significant", json_boolean(change->self.significant));
    json_object_set_new(object, "samples_before", json_of_count(change->samples_before));
    json_object_set_new(object, "samples_after", json_of_count(change->samples_after));
    json_object_set_new(object, "matched",
                        json_of_strings(change->matched.names.items, change->matched.names.count));
    if (change->unavailable) {
        json_object_set_new(object, "reason", json_string(change->unavailable));
    }
    if (diff_knows_time(comparison)) {
        set_time(object, "_before", diff_microseconds(&comparison->before, before, 0),
                 layout->event, layout->requests[0]);
        set_time(object, "_after", diff_microseconds(&comparison->after, after, 0), layout->event,
                 layout->requests[1]);
    }
    bool on_cpu = !event_is_wait(layout->event);
    json_object_set_new(object, "cpu_change", json_of_real(on_cpu ? change->time.change : NAN));
    json_object_set_new(object, "cpu_significant", json_boolean(change->time.significant));
    json_object_set_new(object, "self_cpu_change",
                        json_of_real(on_cpu ? change->self_time.change : NAN));
    json_object_set_new(object, "self_cpu_significant",
                        json_boolean(change->self_time.significant));
    return object;
}

json_t *diff_changes_json(const struct comparison *comparison, const struct diff_rows *rows,
                          const struct diff_layout *layout)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < rows->changes.count; i++) {
        json_array_append_new(changes, change_json(comparison, layout, rows->changes.items[i]));
    }
    return changes;
}

void diff_add_json(const struct comparison *comparison, const struct diff_rows *rows,
                   const struct diff_layout *layout, json_t *object)
{
    json_object_set_new(object, "before",
                        side_json(&comparison->before, layout->event, layout->requests[0]));
    json_object_set_new(object, "after",
                        side_json(&comparison->after, layout->event, layout->requests[1]));
    json_object_set_new(object, "warnings",
                        json_of_strings((const char *const *)comparison->warnings.items,
                                        comparison->warnings.count));
    json_t *cpu = ratio_json(&comparison->times.cpu);
    if (json_is_object(cpu)) {
        json_object_set_new(cpu, "per", json_string(layout->requests[0] > 0 ? "request" : "run"));
        json_object_set_new(cpu, "equal_lengths", json_boolean(comparison->times.equal_lengths));
    }
    json_object_set_new(object, "cpu", cpu);
    json_object_set_new(object, "changes", diff_changes_json(comparison, rows, layout));
}
