#include "analyzer/output/profile_json.h"

#include "analyzer/output/json.h"
#include "analyzer/output/trust.h"
#include "model/host_facts.h"

static json_t *flagged_json(const struct profile *profile, enum row_flag flag)
{
    bool known = profile->quality.known_flags & flag;
    return known ? json_of_count(profile_flagged(profile, flag).samples) : json_null();
}

static json_t *quality_json(const struct profile *profile)
{
    const struct quality *quality = &profile->quality;
    json_t *object = json_object();
    json_object_set_new(object, "lost",
                        quality->knows_lost ? json_of_count(quality->lost) : json_null());
    json_object_set_new(object, "incomplete", flagged_json(profile, ROW_INCOMPLETE));
    json_object_set_new(object, "stitched", flagged_json(profile, ROW_STITCHED));
    json_object_set_new(object, "unknown", flagged_json(profile, ROW_UNKNOWN));
    json_object_set_new(object, "kernel",
                        quality->kernel == ANSWER_UNKNOWN
                            ? json_null()
                            : json_boolean(quality->kernel == ANSWER_YES));
    json_object_set_new(object, "throttled",
                        quality->knows_lost ? json_of_count(quality->throttled) : json_null());
    json_object_set_new(object, "lower_bounds", json_boolean(quality->lower_bounds));
    return object;
}

static json_t *labels_json(const struct facts *facts)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < facts->count; i++) {
        const char *name = fact_name_under(&facts->items[i], FACT_LABEL);
        if (name) {
            json_object_set_new(labels, name, json_of_bytes(facts->items[i].value));
        }
    }
    return labels;
}

json_t *profile_json(const struct profile *profile, const char *file)
{
    const struct event *event = profile_event(profile);
    struct value total = profile_total(profile);
    json_t *object = json_object();
    json_object_set_new(object, "file", json_of_bytes(file));
    json_object_set_new(object, "samples", json_of_count(total.samples));
    json_object_set_new(object, "weight", json_of_count(total.weight));
    json_object_set_new(object, "unit", json_of_bytes(event->unit.name));
    json_object_set_new(object, "event", json_of_bytes(*event->name ? event->name : NULL));
    json_object_set_new(object, "off_cpu", json_boolean(event->kind == EVENT_OFF_CPU));
    json_object_set_new(object, "wall", json_boolean(event_is_wall(event)));
    json_object_set_new(object, "host", json_of_bytes(facts_get(&profile->facts, FACT_HOST_NAME)));
    uint64_t start_ns = profile->origin.start_unix_ns;
    json_object_set_new(object, "start",
                        start_ns ? json_of_real((double)start_ns / 1e9) : json_null());
    json_object_set_new(object, "labels", labels_json(&profile->facts));
    json_object_set_new(object, "quality", quality_json(profile));
    struct text trust = {0};
    trust_line(profile, &trust);
    json_object_set_new(object, "trust", json_of_bytes(text_string(&trust)));
    text_release(&trust);
    json_object_set_new(object, "notes",
                        json_of_strings(profile->notes.items, profile->notes.count));
    return object;
}
