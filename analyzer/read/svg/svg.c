#include "analyzer/read/svg/svg.h"

#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/svg/box_title.h"
#include "analyzer/read/svg/embedded.h"
#include "analyzer/read/svg/rebuild.h"
#include "analyzer/read/svg/xml.h"
#include "model/base/unicode.h"
#include "model/frame_label.h"

#include <math.h>
#include <stdlib.h>

/* An element that is open. It is a box if it ends with both a rectangle and a title. */
struct element {
    struct drawn_box box;
    bool has_rectangle;
    bool has_title;
    bool has_data; /* its attributes gave the counts */
};

enum capture {
    CAPTURE_NOTHING,
    CAPTURE_TITLE,
    CAPTURE_HEADING,
    CAPTURE_PROFILE,
};

struct reader {
    struct profile *profile;
    struct drawing drawing;
    struct embedded embedded;
    bool has_embedded;
    const char *unit;      /* as the titles have it */
    const char *data_unit; /* of our own graph's weights */
    enum capture capture;
    struct text captured;
    ARRAY(struct element) open; /* the first stands for the document */
};

static bool is_white_space(char byte)
{
    return is_blank(byte) || byte == '\n' || byte == '\r';
}

static struct span from_first_tag(struct span head)
{
    span_drop_prefix(&head, UTF8_BYTE_ORDER_MARK);
    span_take(&head, is_white_space);
    return head;
}

bool svg_recognise(struct span head)
{
    head = from_first_tag(head);
    return span_starts(head, "<?xml") || span_starts(head, "<svg") ||
           span_starts(head, "<!DOCTYPE svg") ||
           (span_starts(head, "<") && !span_find(head, "<html") &&
            span_find(head, "\"http://www.w3.org/2000/svg\""));
}

static bool refuse_differential(struct error *err)
{
    error_set(err, "it is a differential flame graph, which shows a change and not one profile");
    return error_remedy(err, "Give the profiles that it was made from.");
}

static bool take_title(struct reader *reader, struct element *element, struct error *err)
{
    struct box_title title;
    struct span text = {text_string(&reader->captured), reader->captured.length};
    struct drawn_box *box = &element->box;
    box->counted = box_title_parse(&title, text);
    if (title.differential) {
        return refuse_differential(err);
    }
    if (box->counted && !reader->unit) {
        uint32_t unit = profile_intern(reader->profile, title.unit.bytes, title.unit.length);
        reader->unit = profile_string(reader->profile, unit);
    }
    if (!element->has_data) {
        box->samples = box->weight = title.count;
    }
    struct frame frame = frame_label_parse(reader->profile, title.name);
    frame.kind = box->frame.kind == FRAME_USER ? frame.kind : box->frame.kind;
    frame.module = box->frame.module ? box->frame.module : frame.module;
    frame.inlined |= box->frame.inlined;
    box->frame = frame;
    element->has_title = true;
    return true;
}

/* The oldest graphs have no titles, only onmouseover="s('main (5 samples, 1.00%)')". */
static bool take_mouseover(struct reader *reader, struct element *element, const char **attributes,
                           struct error *err)
{
    const char *handler = xml_attribute(attributes, "onmouseover");
    struct span text = span_of(handler ? handler : "");
    if (!span_drop_prefix(&text, "s('") || !span_drop_suffix(&text, "')")) {
        return true;
    }
    text_truncate(&reader->captured, 0);
    xml_add_original(&reader->captured, text);
    return take_title(reader, element, err);
}

static double number_in(const char *value)
{
    double number = value ? strtod(value, NULL) : 0;
    return isfinite(number) ? number : 0;
}

/* inferno also gives positions in samples. A graph saved while zoomed remembers the original ones.
 */
static void take_rectangle(struct reader *reader, struct element *element, const char **attributes)
{
    static const char *const SOURCES[][2] = {{"fg:x", "fg:w"},
                                             {"fg:orig_x", "fg:orig_width"},
                                             {"_orig_x", "_orig_width"},
                                             {"x", "width"}};
    for (size_t i = 0; i < COUNT_OF(SOURCES) && !element->has_rectangle; i++) {
        const char *x = xml_attribute(attributes, SOURCES[i][0]);
        const char *width = xml_attribute(attributes, SOURCES[i][1]);
        if (x && width) {
            element->box.x = number_in(x);
            element->box.y = number_in(xml_attribute(attributes, "y"));
            element->box.width = fmax(number_in(width), 0);
            element->has_rectangle = true;
            reader->drawing.in_pixels = i > 0 && !strchr(width, '%');
        }
    }
}

static bool attribute_is(const char **attributes, const char *name, const char *value)
{
    const char *found = xml_attribute(attributes, name);
    return found && strcmp(found, value) == 0;
}

static void take_our_data(struct reader *reader, struct element *element, const char **attributes)
{
    const char *unit = xml_attribute(attributes, "data-unit");
    if (unit) {
        reader->data_unit = profile_keep(reader->profile, unit);
        reader->drawing.ours = true;
        reader->drawing.reversed = attribute_is(attributes, "data-reversed", "true");
        reader->drawing.omitted = attribute_is(attributes, "data-omitted", "true");
    }
    if (attribute_is(attributes, "data-kind", "command")) {
        element->box.frame.kind = FRAME_COMMAND;
    } else if (attribute_is(attributes, "data-kind", "marker")) {
        element->box.frame.kind = FRAME_MARKER;
    }
    const char *runtime = xml_attribute(attributes, "data-runtime");
    for (enum frame_kind kind = 0; runtime && kind < FRAME_KINDS; kind++) {
        if (frame_runtime_word(kind) && strcmp(runtime, frame_runtime_word(kind)) == 0) {
            element->box.frame.kind = kind;
        }
    }
    const char *module = xml_attribute(attributes, "data-module");
    element->box.frame.module = module ? profile_intern_string(reader->profile, module) : 0;
    element->box.frame.inlined = attribute_is(attributes, "data-kind", "inlined");
    const char *samples = xml_attribute(attributes, "data-samples");
    const char *weight = xml_attribute(attributes, "data-weight");
    element->has_data = samples && weight &&
                        span_to_number(span_of(samples), &element->box.samples) &&
                        span_to_number(span_of(weight), &element->box.weight);
}

static void start_capture(struct reader *reader, enum capture capture)
{
    reader->capture = capture;
    text_truncate(&reader->captured, 0);
}

static bool on_start(void *context, const char *name, const char **attributes, struct error *err)
{
    struct reader *reader = context;
    ARRAY_PUSH(reader->open, {0});
    struct element *element = &reader->open.items[reader->open.count - 1];
    if (reader->has_embedded) {
        return true;
    }
    if (strcmp(name, "differential") == 0) {
        return refuse_differential(err);
    }
    if (strcmp(name, "profile") == 0) {
        start_capture(reader, CAPTURE_PROFILE);
    } else if (strcmp(name, "title") == 0) {
        start_capture(reader, CAPTURE_TITLE);
    } else if (strcmp(name, "text") == 0 && attribute_is(attributes, "id", "title")) {
        start_capture(reader, CAPTURE_HEADING);
    } else if (strcmp(name, "text") == 0) {
        element[-1].box.label_x = number_in(xml_attribute(attributes, "x"));
    } else if (strcmp(name, "rect") == 0) {
        take_rectangle(reader, element, attributes);
        return take_mouseover(reader, element, attributes, err);
    } else if (strcmp(name, "g") == 0 || strcmp(name, "a") == 0) {
        take_our_data(reader, element, attributes);
        return take_mouseover(reader, element, attributes, err);
    }
    return true;
}

static bool on_text(void *context, struct span text, struct error *err)
{
    struct reader *reader = context;
    if (reader->capture == CAPTURE_PROFILE) {
        return embedded_add(&reader->embedded, text, err);
    }
    if (reader->capture != CAPTURE_NOTHING) {
        xml_add_original(&reader->captured, text);
    }
    /* A title is a name and a little more. */
    return reader->captured.length <= LIMIT_NAME + LIMIT_NAME / 16 || limit_refuse_name(err);
}

static bool add_box(struct drawing *drawing, struct drawn_box box, struct error *err)
{
    if (drawing->boxes.count == LIMIT_BOXES) {
        error_set(err, "it has more than the limit of %s boxes", grouped(LIMIT_BOXES).digits);
        return error_remedy(err, "Give the folded stacks that it was made from.");
    }
    box.position = drawing->boxes.count;
    ARRAY_PUSH(drawing->boxes, box);
    return true;
}

static bool is_default_heading(const char *heading)
{
    return strcmp(heading, "Flame Graph") == 0 || strcmp(heading, "Icicle Graph") == 0;
}

static bool on_end(void *context, const char *name, struct error *err)
{
    struct reader *reader = context;
    const struct element *element = &reader->open.items[--reader->open.count];
    struct element *parent = &reader->open.items[reader->open.count - 1];
    enum capture captured = reader->capture;
    reader->capture = CAPTURE_NOTHING;
    reader->has_embedded |= captured == CAPTURE_PROFILE;
    if (captured == CAPTURE_TITLE) {
        return take_title(reader, parent, err);
    }
    if (captured == CAPTURE_HEADING && !is_default_heading(text_string(&reader->captured))) {
        reader->profile->origin.title =
            profile_keep(reader->profile, text_string(&reader->captured));
    }
    if (element->has_rectangle && element->has_title && strcmp(name, "svg") != 0) {
        return add_box(&reader->drawing, element->box, err);
    }
    if (element->has_rectangle && strcmp(name, "rect") == 0) {
        parent->box.x = element->box.x;
        parent->box.y = element->box.y;
        parent->box.width = element->box.width;
        parent->has_rectangle = true;
    }
    return true;
}

static bool rebuild(struct reader *reader, struct error *err)
{
    struct profile *profile = reader->profile;
    if (!drawing_rebuild(&reader->drawing, profile, err)) {
        return false;
    }
    if (reader->data_unit && profile_total(profile).weight != profile_total(profile).samples) {
        profile->events[0].unit = unit_named(reader->data_unit);
        if (profile_event(profile)->unit.kind == UNIT_MICROSECONDS) {
            uint32_t name = 0;
            bool has_states =
                string_set_find(&profile->strings, MARKER_BLOCKED, strlen(MARKER_BLOCKED), &name);
            profile->events[0].kind = has_states ? EVENT_WALL : EVENT_OFF_CPU;
        }
    } else if (reader->unit && *reader->unit && !span_starts(span_of(reader->unit), "sample")) {
        profile->events[0].unit = unit_named(reader->unit);
        profile_note(profile,
                     "The graph counts %s and not samples, so intervals and significance "
                     "do not hold.",
                     reader->unit);
    } else {
        infer_periods(profile);
    }
    return true;
}

bool svg_read(struct reading *reading, struct error *err)
{
    static const struct xml_handlers handlers = {on_start, on_end, on_text};
    struct span head = stream_peek(reading->stream, 1);
    stream_skip(reading->stream, head.length - from_first_tag(head).length);

    struct reader reader = {.profile = reading->profile};
    ARRAY_PUSH(reader.open, {0});
    bool done = xml_parse(reading->stream, &handlers, &reader, err) &&
                (reader.has_embedded ? embedded_read(&reader.embedded, reading, err)
                                     : rebuild(&reader, err));
    free(reader.open.items);
    free(reader.drawing.boxes.items);
    text_release(&reader.captured);
    text_release(&reader.embedded.bytes);
    return done;
}
