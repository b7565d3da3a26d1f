#include "analyzer/write/store_pprof.h"

#include "analyzer/transform/call_tree.h"
#include "analyzer/write/gzip.h"
#include "model/base/escape.h"
#include "model/frame_label.h"
#include "pprof.pb-c.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define MARKER_OTHER "[other]" /* for the stacks that are too small or too deep to be sent */

enum {
    MOST_BYTES = 4000000, /* before gzip */
    MOST_SAMPLES = 16000,
    MOST_DEPTH = 1000,
    LONGEST_NAME = 2000,
    SAMPLE_TAG = 2 << 3 | 2,
};

struct measure {
    const char *name;
    const char *type; /* NULL for the event's own name */
    const char *unit;
    double scale; /* from a weight */
};

static struct measure measure_of(const struct profile *profile)
{
    const struct event *event = profile_event(profile);
    double to_ns = event->unit.kind == UNIT_MICROSECONDS ? 1000 : 1;
    if (event_is_wait(event)) {
        const char *name = event_is_wall(event) ? "wall" : "off_cpu";
        return (struct measure){name, name, "nanoseconds", to_ns};
    }
    if (event_is_clock(event)) {
        return (struct measure){"process_cpu", "cpu", "nanoseconds", to_ns};
    }
    if (event->kind == EVENT_CYCLES && profile->origin.cpu_time_ns > 0) {
        return (struct measure){"process_cpu", "cpu", "nanoseconds",
                                (double)profile->origin.cpu_time_ns /
                                    (double)profile_total(profile).weight};
    }
    return (struct measure){"perf_events", NULL, "count", 1};
}

const char *store_profile_name(const struct profile *profile)
{
    return measure_of(profile).name;
}

/* A function's number is that of its name in `names`. */
struct functions {
    struct string_set names;
    ARRAY(uint32_t) files; /* the profile's strings */
    uint32_t *of_frame;
};

static uint32_t add_function(struct functions *functions, struct span name, uint32_t file)
{
    uint32_t number = string_set_add(&functions->names, name.bytes, name.length);
    if (number == functions->files.count) {
        ARRAY_PUSH(functions->files, file);
    }
    return number;
}

static struct functions list_functions(const struct profile *profile)
{
    struct functions functions = {.of_frame = memory_new(profile->frames.count, sizeof(uint32_t))};
    add_function(&functions, span_of(MARKER_OTHER), 0);
    struct text label = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        text_truncate(&label, 0);
        frame_label_add(profile, &profile->frames.items[i], &label);
        functions.of_frame[i] =
            add_function(&functions, (struct span){text_string(&label), label.length},
                         profile->frames.items[i].file);
    }
    text_release(&label);
    return functions;
}

/* Protobuf messages can be joined, so each part is packed by itself. */
struct message {
    struct text bytes;
    struct string_set strings;
};

static void add_part(struct message *message, const Pprof__Profile *part)
{
    uint8_t *packed = memory_new(pprof__profile__get_packed_size(part) + 1, 1);
    text_add(&message->bytes, packed, pprof__profile__pack(part, packed));
    free(packed);
}

/* The stores take only UTF-8. */
static int64_t add_string(struct message *message, const char *string)
{
    static const struct escape_rule rules[] = {
        {UNICODE_INVALID, UNICODE_INVALID, .style = ESCAPE_HEX_BYTES}, {0}};
    struct text clean = {0};
    escape_add(&clean, (struct span){string, strnlen(string, LONGEST_NAME)}, rules);
    size_t known = message->strings.strings.count;
    uint32_t number = string_set_add(&message->strings, text_string(&clean), clean.length);
    if (number == known) {
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_string_table = 1;
        part.string_table = &(ProtobufCBinaryData){clean.length, (uint8_t *)text_string(&clean)};
        add_part(message, &part);
    }
    text_release(&clean);
    return number;
}

static void add_header(struct message *message, const struct profile *profile,
                       struct measure measure)
{
    char *type = string_copy(measure.type ? measure.type : profile_event(profile)->name);
    for (char *next = type; *next; next++) {
        *next = (char)(isalnum((unsigned char)*next) ? *next : '_');
    }
    add_string(message, "");
    Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;
    value.type = add_string(message, type);
    value.unit = add_string(message, measure.unit);
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = 1;
    mapping.has_functions = true;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_type = part.n_mapping = 1;
    part.sample_type = &(Pprof__ValueType *){&value};
    part.mapping = &(Pprof__Mapping *){&mapping};
    part.period_type = &value;
    struct value total = profile_total(profile);
    part.period =
        llround(fmax(1, (double)total.weight * measure.scale / fmax(1, (double)total.samples)));
    part.time_nanos = (int64_t)profile->origin.start_unix_ns;
    part.duration_nanos = (int64_t)profile->origin.duration_ns;
    add_part(message, &part);
    free(type);
}

static void add_location(struct message *message, uint64_t id, const char *name, const char *file)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = id;
    function.name = add_string(message, name);
    function.filename = add_string(message, file);
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = id;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping_id = location.n_line = 1;
    location.line = &(Pprof__Line *){&line};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_function = part.n_location = 1;
    part.function = &(Pprof__Function *){&function};
    part.location = &(Pprof__Location *){&location};
    add_part(message, &part);
}

static void add_sample(struct message *message, const Pprof__Sample *sample)
{
    size_t size = pprof__sample__get_packed_size(sample);
    text_add_char(&message->bytes, SAMPLE_TAG);
    for (size_t rest = size;; rest >>= 7) {
        text_add_char(&message->bytes, (char)((rest & 127) | (rest > 127 ? 128 : 0)));
        if (rest <= 127) {
            break;
        }
    }
    uint8_t *packed = memory_new(size + 1, 1);
    text_add(&message->bytes, packed, pprof__sample__pack(sample, packed));
    free(packed);
}

/* Parca wants the ids to run from 1 without a gap. Returns false once the message is too large. */
static bool add_samples(struct message *message, const struct profile *profile,
                        const struct functions *functions, const struct call_tree *tree,
                        double scale)
{
    uint64_t *ids = memory_new(functions->files.count, sizeof *ids);
    uint64_t locations = 0;
    size_t samples = 0;
    for (size_t node = 1;
         node < tree->self.count && samples <= MOST_SAMPLES && message->bytes.length <= MOST_BYTES;
         node++) {
        size_t function = call_tree_node(tree, node).second;
        if (ids[function] == 0) {
            ids[function] = ++locations;
            add_location(message, locations, functions->names.strings.items[function].bytes,
                         profile_string(profile, functions->files.items[function]));
        }
        if (tree->self.items[node].weight == 0) {
            continue;
        }
        uint64_t stack[MOST_DEPTH];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        for (size_t at = node; at > 0; at = call_tree_node(tree, at).first) {
            stack[sample.n_location_id++] = ids[call_tree_node(tree, at).second];
        }
        sample.location_id = stack;
        sample.n_value = 1;
        sample.value = &(int64_t){llround((double)tree->self.items[node].weight * scale)};
        add_sample(message, &sample);
        samples++;
    }
    free(ids);
    return samples <= MOST_SAMPLES && message->bytes.length <= MOST_BYTES;
}

void store_pprof_write(const struct profile *profile, const bool *wanted, struct text *bytes)
{
    struct measure measure = measure_of(profile);
    struct functions functions = list_functions(profile);
    struct call_tree whole = call_tree_make(profile, functions.of_frame, wanted);
    struct value total = profile_total(profile);
    uint64_t least = 0;
    for (bool fits = false; !fits;) {
        struct call_tree tree = call_tree_prune(&whole, least, MOST_DEPTH, 0);
        struct message message = {0};
        add_header(&message, profile, measure);
        fits = add_samples(&message, profile, &functions, &tree, measure.scale);
        if (fits) {
            gzip_add(bytes, (const uint8_t *)message.bytes.bytes, message.bytes.length);
        } else {
            least = least ? least + least / 2 + 1 : total.weight / MOST_SAMPLES / MOST_DEPTH + 2;
        }
        text_release(&message.bytes);
        string_set_release(&message.strings);
        call_tree_release(&tree);
    }
    call_tree_release(&whole);
    string_set_release(&functions.names);
    free(functions.files.items);
    free(functions.of_frame);
}
