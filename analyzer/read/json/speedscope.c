#include "analyzer/read/json/speedscope.h"

#include "analyzer/read/input/event_choice.h"
#include "analyzer/read/input/inference.h"
#include "analyzer/read/json/amounts.h"
#include "analyzer/read/json/values.h"
#include "model/frame_label.h"

#include <stdlib.h>

/* Profiles of one measure can be added up, and --event chooses among the measures. */
static const struct value_unit {
    const char *name;
    const char *measure;
    const char *unit;
    double scale;
} UNITS[] = {
    {"none", "count", "samples", 1},
    {"nanoseconds", "time", "nanoseconds", 1},
    {"microseconds", "time", "nanoseconds", 1e3},
    {"milliseconds", "time", "nanoseconds", 1e6},
    {"seconds", "time", "nanoseconds", 1e9},
    {"bytes", "bytes", "bytes", 1},
};

struct reader {
    struct profile *profile;
    struct frame_list shared;
    struct amounts amounts;
    struct row root; /* of the profile that is being read */
    double scale;
};

static bool read_frames(struct reader *reader, json_t *frames, struct error *err)
{
    struct profile *profile = reader->profile;
    ARRAY_RESERVE(reader->shared.frames, json_array_size(frames));
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *entry = json_array_get(frames, i);
        uint32_t label = 0;
        if (!intern_function(profile, json_object_get(entry, "name"), &label, err)) {
            return false;
        }
        struct frame frame = frame_label_parse(profile, span_of(profile_string(profile, label)));
        frame.file = profile_intern_string(profile, string_of(json_object_get(entry, "file")));
        frame.line = (uint32_t)id_of(json_object_get(entry, "line"));
        ARRAY_PUSH(reader->shared.frames, profile_frame(profile, frame));
    }
    return true;
}

static bool find_frame(const struct reader *reader, const json_t *number, uint32_t *frame)
{
    size_t index = index_of(number, reader->shared.frames.count);
    *frame = index == NO_INDEX ? 0 : reader->shared.frames.items[index];
    return index != NO_INDEX;
}

static bool add(struct reader *reader, uint32_t stack, double weight, double samples,
                struct error *err)
{
    struct amount amount = {reader->root, weight * reader->scale, samples, NO_TIME};
    amount.row.stack =
        stack != STACK_EMPTY
            ? stack
            : profile_stack(reader->profile, stack,
                            profile_named_frame(reader->profile, "[no stack]", FRAME_MARKER));
    return amounts_add(&reader->amounts, amount, err);
}

static bool read_sampled(struct reader *reader, json_t *source, struct error *err)
{
    json_t *samples = json_object_get(source, "samples");
    json_t *weights = json_object_get(source, "weights");
    json_t *counts = json_object_get(source, "sampleCounts"); /* which only we write */
    if (json_array_size(samples) != json_array_size(weights)) {
        return error_set(err, "it has %zu samples and %zu weights", json_array_size(samples),
                         json_array_size(weights));
    }
    for (size_t i = 0; i < json_array_size(samples); i++) {
        json_t *frames = json_array_get(samples, i);
        uint32_t stack = reader->root.stack;
        for (size_t depth = 0; depth < json_array_size(frames); depth++) {
            uint32_t frame = 0;
            if (!find_frame(reader, json_array_get(frames, depth), &frame)) {
                return error_set(err, "sample %zu has a frame that the file does not list", i);
            }
            stack = profile_stack(reader->profile, stack, frame);
        }
        if (!json_is_array(frames) || !json_is_number(json_array_get(weights, i))) {
            return error_set(err, "sample %zu lacks its stack or its weight", i);
        }
        if (!add(reader, stack, json_number_value(json_array_get(weights, i)),
                 json_number_value(json_array_get(counts, i)), err)) {
            return false;
        }
    }
    return true;
}

/* The time between two events belongs to the frames that are open. */
static bool read_evented(struct reader *reader, json_t *source, struct error *err)
{
    json_t *events = json_object_get(source, "events");
    uint32_t stack = reader->root.stack;
    double last = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        const char *type = string_of(json_object_get(event, "type"));
        double at = json_number_value(json_object_get(event, "at"));
        uint32_t frame = 0;
        if (!find_frame(reader, json_object_get(event, "frame"), &frame) ||
            !json_is_number(json_object_get(event, "at"))) {
            return error_set(err, "event %zu lacks its frame or its time", i);
        }
        if (i > 0 && at < last) {
            return error_set(err, "event %zu is earlier than the one before it", i);
        }
        bool is_open = stack != reader->root.stack;
        if (is_open && !add(reader, stack, at - last, 0, err)) {
            return false;
        }
        last = at;
        if (strcmp(type, "O") == 0) {
            stack = profile_stack(reader->profile, stack, frame);
        } else if (strcmp(type, "C") == 0 && is_open &&
                   reader->profile->stacks.items[stack].frame == frame) {
            stack = reader->profile->stacks.items[stack].parent;
        } else {
            return error_set(err, "event %zu neither opens a frame nor closes the innermost", i);
        }
    }
    profile_note(reader->profile, "The input holds the starts and ends of calls, not samples, so "
                                  "its intervals and verdicts mean little.");
    return stack == reader->root.stack || error_set(err, "a frame is never closed");
}

/* Several profiles are usually threads, and their names then stand at the root. */
static bool read_one(struct reader *reader, json_t *profiles, size_t number,
                     struct event_choice *choice, struct error *err)
{
    json_t *source = json_array_get(profiles, number);
    const struct value_unit *unit = UNITS;
    while (unit < UNITS + COUNT_OF(UNITS) &&
           strcmp(unit->name, string_of(json_object_get(source, "unit"))) != 0) {
        unit++;
    }
    const char *type = string_of(json_object_get(source, "type"));
    bool is_sampled = strcmp(type, "sampled") == 0;
    if (unit == UNITS + COUNT_OF(UNITS) || !(is_sampled || strcmp(type, "evented") == 0)) {
        return error_set(err, "its type or its unit is not one of the format's");
    }
    size_t size = json_array_size(json_object_get(source, is_sampled ? "samples" : "events"));
    if (size == 0 || !event_choice_take(choice, span_of(unit->measure), size)) {
        return true;
    }
    reader->amounts.unit = unit->unit;
    reader->scale = unit->scale;
    reader->root = (struct row){.cpu = NO_CPU};
    if (json_array_size(profiles) > 1) {
        struct frame command = {.kind = FRAME_COMMAND};
        if (!intern_function(reader->profile, json_object_get(source, "name"), &command.name,
                             err)) {
            return false;
        }
        reader->root.stack =
            profile_stack(reader->profile, STACK_EMPTY, profile_frame(reader->profile, command));
    }
    return is_sampled ? read_sampled(reader, source, err) : read_evented(reader, source, err);
}

bool speedscope_read(struct reading *reading, json_t *document, struct error *err)
{
    struct profile *profile = reading->profile;
    struct reader reader = {profile, .amounts.unit = "samples"};
    struct event_choice choice = {.wanted = reading->options->event};
    json_t *profiles = json_object_get(document, "profiles");
    bool good =
        read_frames(&reader, json_object_get(json_object_get(document, "shared"), "frames"), err);
    for (size_t i = 0; good && i < json_array_size(profiles); i++) {
        good = read_one(&reader, profiles, i, &choice, err) || error_prefix(err, "profile %zu", i);
    }
    good = good && amounts_finish(&reader.amounts, reading, err) &&
           event_choice_finish(&choice, profile, err);
    reading->chose_event = true;
    profile->origin.title = profile_keep(profile, string_of(json_object_get(document, "name")));
    if (strcmp(reader.amounts.unit, "bytes") == 0) {
        profile->events[0].name = "bytes";
        profile->events[0].kind = EVENT_OTHER;
    }
    if (good && profile_event(profile)->unit.kind == UNIT_SAMPLES) {
        infer_periods(profile);
    }
    event_choice_release(&choice);
    free(reader.amounts.list.items);
    free(reader.shared.frames.items);
    return good;
}
