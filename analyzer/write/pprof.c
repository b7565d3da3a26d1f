#include "analyzer/write/pprof.h"

#include "analyzer/pprof/stored_form.h"
#include "analyzer/write/gzip.h"
#include "analyzer/write/pprof_locations.h"
#include "analyzer/write/pprof_log.h"
#include "model/base/pair_set.h"

#include <pprof.pb-c.h>
#include <stdlib.h>

enum {
    LONGEST_VARINT = 10,
    /* All of a sample but its locations. */
    LONGEST_SAMPLE_REST = 128 + EVENT_LIMIT * VALUES_PER_EVENT * LONGEST_VARINT,
    /* Of a mapping, a function or a location: a few numbers, and two for each of its frames. */
    LONGEST_ENTRY = (8 + 2 * MOST_LOCATION_FRAMES) * (2 + LONGEST_VARINT),
};

/* Where a stack's location ids stand, leaf first. They end with those of its caller. */
struct encoded_stack {
    size_t length;
    size_t offset; /* in the message; 0 until they have been written once */
};

struct writer {
    const struct profile *profile;
    ARRAY(ProtobufCBinaryData) strings;
    struct string_set literals; /* the first of the strings */
    uint32_t *string_of;        /* by the profile's number; 0 until used */
    uint32_t label_keys[LABEL_COUNT];
    ARRAY(int64_t) comments;
    uint32_t *row_order;
    struct location_table locations;
    struct encoded_stack *encoded;
    ARRAY(uint8_t) message;
};

static uint32_t append_string(struct writer *writer, struct stored_string stored)
{
    ARRAY_PUSH(writer->strings, {stored.length, (uint8_t *)stored.bytes});
    return (uint32_t)writer->strings.count - 1;
}

/* All literals must be added before the first call of add_string. */
static uint32_t add_literal(struct writer *writer, const char *string)
{
    uint32_t id = string_set_add(&writer->literals, string, strlen(string));
    if (id == writer->strings.count) {
        append_string(writer, writer->literals.strings.items[id]);
    }
    return id;
}

static uint32_t add_string(struct writer *writer, uint32_t string)
{
    if (string != 0 && writer->string_of[string] == 0) {
        struct stored_string stored = writer->profile->strings.strings.items[string];
        if (!string_set_find(&writer->literals, stored.bytes, stored.length,
                             &writer->string_of[string])) {
            writer->string_of[string] = append_string(writer, stored);
        }
    }
    return writer->string_of[string];
}

static void add_comment(void *context, const char *comment)
{
    struct writer *writer = context;
    ARRAY_PUSH(writer->comments, add_literal(writer, comment));
}

/* Samples are encoded here, not by protobuf-c, because a stack can then be copied from an earlier
 * sample that shares its callers. The time follows the tree's size and not the stacks' depth. */

static size_t varint_length(uint64_t value)
{
    return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

static uint8_t *put_varint(uint8_t *next, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *next++ = (uint8_t)(value | 0x80);
    }
    *next++ = (uint8_t)value;
    return next;
}

/* For WIRE_BYTES, `value` is the length of what follows. */
static uint8_t *put_field(uint8_t *next, int field, enum wire_type type, uint64_t value)
{
    *next++ = (uint8_t)(field << WIRE_TYPE_BITS | (int)type);
    return put_varint(next, value);
}

static uint8_t *put_label(const struct writer *writer, uint8_t *start, enum row_label label,
                          int64_t value)
{
    if (value == (label == LABEL_CPU ? NO_CPU : 0)) {
        return start;
    }
    uint8_t *next = put_field(start + 2, FIELD_LABEL_KEY, WIRE_VARINT, writer->label_keys[label]);
    /* pprof drops a label of 0 that has no unit. */
    next = value != 0 ? put_field(next, FIELD_LABEL_NUMBER, WIRE_VARINT, (uint64_t)value)
                      : put_field(next, FIELD_LABEL_UNIT, WIRE_VARINT, writer->label_keys[label]);
    put_field(start, FIELD_SAMPLE_LABEL, WIRE_BYTES, (uint64_t)(next - start - 2));
    return next;
}

static uint8_t *put_values(const struct profile *profile, uint8_t *next, size_t row)
{
    size_t length = 0;
    for (size_t event = 0; event < profile->event_count; event++) {
        struct value value = row_table_value(&profile->rows, row, event);
        length += varint_length(value.samples) + varint_length(value.weight);
    }
    next = put_field(next, FIELD_SAMPLE_VALUE, WIRE_BYTES, length);
    for (size_t event = 0; event < profile->event_count; event++) {
        struct value value = row_table_value(&profile->rows, row, event);
        next = put_varint(put_varint(next, value.samples), value.weight);
    }
    return next;
}

static uint8_t *put_labels(const struct writer *writer, uint8_t *next, const struct row *row)
{
    next = put_label(writer, next, LABEL_PID, row->pid);
    next = put_label(writer, next, LABEL_TID, row->tid);
    next = put_label(writer, next, LABEL_CPU, row->cpu);
    next = put_label(writer, next, LABEL_SLICE, row->slice);
    return put_label(writer, next, LABEL_FLAGS, row->flags);
}

static uint8_t *put_stack(struct writer *writer, uint8_t *next, uint32_t stack)
{
    const struct located_stack *stacks = writer->locations.stacks;
    for (; stack != STACK_EMPTY && writer->encoded[stack].offset == 0;
         stack = stacks[stack].caller) {
        writer->encoded[stack].offset = (size_t)(next - writer->message.items);
        next = put_varint(next, stacks[stack].location);
    }
    struct encoded_stack callers = writer->encoded[stack];
    return mempcpy(next, writer->message.items + callers.offset, callers.length);
}

static void write_sample(struct writer *writer, size_t number)
{
    const struct row *row = &writer->profile->rows.items[number];
    uint8_t rest[LONGEST_SAMPLE_REST];
    uint8_t *labels = put_values(writer->profile, rest, number);
    size_t rest_length = (size_t)(put_labels(writer, labels, row) - rest);
    size_t stack_length = writer->encoded[row->stack].length;
    size_t length = 1 + varint_length(stack_length) + stack_length + rest_length;

    ARRAY_RESERVE(writer->message, writer->message.count + 1 + LONGEST_VARINT + length);
    uint8_t *next = writer->message.items + writer->message.count;
    next = put_field(next, FIELD_PROFILE_SAMPLE, WIRE_BYTES, length);
    next = put_field(next, FIELD_SAMPLE_LOCATION, WIRE_BYTES, stack_length);
    next = put_stack(writer, next, row->stack);
    next = mempcpy(next, rest, rest_length);
    writer->message.count = (size_t)(next - writer->message.items);
}

/* Row numbers in the order of a walk of the stack tree. A sample then differs little from the one
 * before it, which is what the fastest compression needs. Free the result. */
static uint32_t *order_rows(const struct profile *profile)
{
    const struct stack *stacks = profile->stacks.items;
    /* By stack: first the count of rows at or above it, then the place of its next row. */
    uint32_t *places = memory_new(profile->stacks.count, sizeof *places);
    for (size_t i = 0; i < profile->rows.count; i++) {
        places[profile->rows.items[i].stack]++;
    }
    for (size_t i = profile->stacks.count - 1; i > STACK_EMPTY; i--) {
        places[stacks[i].parent] += places[i];
    }
    places[STACK_EMPTY] = 0;
    for (size_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        uint32_t rows = places[i];
        places[i] = places[stacks[i].parent];
        places[stacks[i].parent] += rows;
    }
    uint32_t *order = memory_new(profile->rows.count, sizeof *order);
    for (uint32_t i = 0; i < profile->rows.count; i++) {
        order[places[profile->rows.items[i].stack]++] = i;
    }
    free(places);
    return order;
}

static void write_samples(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    writer->encoded = memory_new(profile->stacks.count, sizeof *writer->encoded);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct located_stack stack = writer->locations.stacks[i];
        writer->encoded[i].length =
            writer->encoded[stack.caller].length + varint_length(stack.location);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        write_sample(writer, writer->row_order[i]);
    }
    free(writer->encoded);
}

/* Messages that are written one after another read as one, with their repeated fields joined. */
static void write_part(struct writer *writer, const Pprof__Profile *part)
{
    ARRAY_RESERVE(writer->message, writer->message.count + pprof__profile__get_packed_size(part));
    writer->message.count +=
        pprof__profile__pack(part, writer->message.items + writer->message.count);
}

static void write_entry(struct writer *writer, int field, const void *entry)
{
    uint8_t packed[LONGEST_ENTRY];
    size_t length = protobuf_c_message_pack(entry, packed);
    ARRAY_RESERVE(writer->message, writer->message.count + 1 + LONGEST_VARINT + length);
    uint8_t *next =
        put_field(writer->message.items + writer->message.count, field, WIRE_BYTES, length);
    writer->message.count =
        (size_t)((uint8_t *)mempcpy(next, packed, length) - writer->message.items);
}

static uint64_t write_mapping(struct writer *writer, struct pair_set *written,
                              const struct frame *frame)
{
    size_t count = written->pairs.count;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.file_offset = (uint64_t)frame->kind | (frame->inlined ? OFFSET_INLINED : 0);
    mapping.id = (uint64_t)pair_set_add(written, hash_join(frame->module, frame->build_id),
                                        mapping.file_offset) +
                 1;
    if (mapping.id > count) {
        mapping.filename = add_string(writer, frame->module);
        mapping.build_id = add_string(writer, frame->build_id);
        /* So that pprof does not look for the binaries. */
        mapping.has_functions = mapping.has_filenames = true;
        mapping.has_line_numbers = mapping.has_inline_frames = true;
        write_entry(writer, FIELD_PROFILE_MAPPING, &mapping);
    }
    return mapping.id;
}

static uint64_t write_function(struct writer *writer, struct pair_set *written,
                               const struct frame *frame)
{
    size_t count = written->pairs.count;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = (uint64_t)pair_set_add(written, frame->name, frame->file) + 1;
    if (function.id > count) {
        function.name = add_string(writer, frame->name);
        function.filename = add_string(writer, frame->file);
        write_entry(writer, FIELD_PROFILE_FUNCTION, &function);
    }
    return function.id;
}

static void write_locations(struct writer *writer)
{
    struct pair_set mappings = {0};
    struct pair_set functions = {0};
    for (uint32_t id = 1; id <= writer->locations.count; id++) {
        uint32_t frames[MOST_LOCATION_FRAMES];
        Pprof__Line lines[MOST_LOCATION_FRAMES];
        Pprof__Line *line_pointers[MOST_LOCATION_FRAMES];
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = id;
        location.n_line = location_table_frames(&writer->locations, id, frames);
        location.line = line_pointers;
        for (size_t i = 0; i < location.n_line; i++) {
            const struct frame *frame = &writer->profile->frames.items[frames[i]];
            lines[i] = (Pprof__Line)PPROF__LINE__INIT;
            lines[i].function_id = write_function(writer, &functions, frame);
            lines[i].line = frame->line;
            line_pointers[i] = &lines[i];
        }
        const struct frame *outermost = &writer->profile->frames.items[frames[location.n_line - 1]];
        location.mapping_id = write_mapping(writer, &mappings, outermost);
        location.address = outermost->address;
        write_entry(writer, FIELD_PROFILE_LOCATION, &location);
    }
    pair_set_release(&mappings);
    pair_set_release(&functions);
}

static Pprof__ValueType value_type(struct writer *writer, const char *type, const char *unit)
{
    Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;
    value.type = add_literal(writer, type);
    value.unit = add_literal(writer, unit);
    return value;
}

/* In pprof's own words where it has them, so that it scales and labels the values. */
static Pprof__ValueType weight_type(struct writer *writer, const struct event *event)
{
    if (event->unit.kind == UNIT_SAMPLES) {
        return value_type(writer, "weight", "count");
    }
    if (event_is_wait(event)) {
        return value_type(writer, event_kind_word(event->kind), event->unit.name);
    }
    if (event->unit.kind == UNIT_NANOSECONDS &&
        (event->kind == EVENT_UNKNOWN || event_is_clock(event))) {
        return value_type(writer, "cpu", event->unit.name);
    }
    bool counts_events = strcmp(event->unit.name, event->name) == 0;
    return value_type(writer, *event->name ? event->name : "weight",
                      counts_events ? "count" : event->unit.name);
}

/* pprof chooses a column by its type, so those of the events after the first bear their names. */
static void describe_columns(struct writer *writer, Pprof__ValueType *types)
{
    const struct profile *profile = writer->profile;
    types[0] = value_type(writer, "samples", "count");
    types[1] = weight_type(writer, profile_event(profile));
    for (size_t i = 1; i < profile->event_count; i++) {
        char *samples = string_format("%s samples", profile->events[i].name);
        types[VALUES_PER_EVENT * i] = value_type(writer, samples, "count");
        types[VALUES_PER_EVENT * i + 1] = weight_type(writer, &profile->events[i]);
        types[VALUES_PER_EVENT * i + 1].type = add_literal(writer, profile->events[i].name);
        free(samples);
    }
}

static void write_header(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    Pprof__ValueType types[VALUES_PER_EVENT * EVENT_LIMIT];
    Pprof__ValueType *type_pointers[COUNT_OF(types)];
    describe_columns(writer, types);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        type_pointers[i] = &types[i];
    }
    stored_form_list_comments(profile, add_comment, writer);

    struct value total = profile_total(profile);
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.n_sample_type = VALUES_PER_EVENT * profile->event_count;
    header.sample_type = type_pointers;
    header.default_sample_type = types[total.weight == total.samples ? 0 : 1].type;
    header.period_type = &types[1];
    header.period = total.samples ? (int64_t)(total.weight / total.samples) : 0;
    header.time_nanos = (int64_t)profile->origin.start_unix_ns;
    header.duration_nanos = (int64_t)profile->origin.duration_ns;
    header.n_comment = writer->comments.count;
    header.comment = writer->comments.items;
    write_part(writer, &header);
}

static void write_log(struct writer *writer, uint64_t slice_ns)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.time_log =
        pprof_log_make(writer->profile, writer->row_order, &writer->locations, slice_ns);
    write_part(writer, &part);
    pprof__time_log__free_unpacked(part.time_log, NULL);
}

static void write_strings(struct writer *writer)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_string_table = writer->strings.count;
    part.string_table = writer->strings.items;
    write_part(writer, &part);
}

/* `slice_ns` is for the log. */
static void write_message(const struct profile *profile, uint64_t slice_ns, struct text *bytes)
{
    struct writer writer = {.profile = profile, .row_order = order_rows(profile)};
    writer.locations = location_table_make(profile, writer.row_order);
    writer.string_of = memory_new(profile->strings.strings.count, sizeof *writer.string_of);
    add_literal(&writer, "");
    for (int label = 0; label < LABEL_COUNT; label++) {
        writer.label_keys[label] = add_literal(&writer, ROW_LABEL_KEYS[label]);
    }

    write_header(&writer);
    write_samples(&writer);
    write_locations(&writer);
    if (profile->log.entries.count > 0) {
        write_log(&writer, slice_ns);
    }
    /* Last, since a file that is cut short then lacks strings that it names, and is refused. */
    write_strings(&writer);
    gzip_add(bytes, writer.message.items, writer.message.count);

    location_table_release(&writer.locations);
    free(writer.row_order);
    free(writer.message.items);
    free(writer.comments.items);
    free(writer.string_of);
    free(writer.strings.items);
    string_set_release(&writer.literals);
}

void pprof_write(const struct profile *profile, struct text *bytes)
{
    struct profile joined = *profile; /* borrows all but its rows */
    joined.rows = (struct row_table){0};
    if (pprof_log_join_slices(profile, &joined.rows)) {
        write_message(&joined, profile->rows.slice_ns, bytes);
    } else {
        write_message(profile, 0, bytes);
    }
    row_table_release(&joined.rows);
}
