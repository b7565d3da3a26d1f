#include "analyzer/write/pprof.h"

#include "analyzer/pprof/stored_form.h"
#include "model/base/pair_set.h"

#include <libdeflate.h>
#include <pprof.pb-c.h>
#include <stdlib.h>

enum {
    LONGEST_VARINT = 10,
    /* All of a sample but its locations. */
    LONGEST_SAMPLE_REST = 256,
    /* Of a mapping, function or location, which hold a few numbers: its length takes one byte. */
    LONGEST_ENTRY = 127,
    /* Beyond this, the time of a harder squeeze would be noticed. */
    SMALL_MESSAGE = 128 * 1024,
};

/* Where a stack's location ids stand, leaf first. They end with those of its parent. */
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
    struct encoded_stack *encoded;
    ARRAY(uint8_t) message;
};

static uint32_t append_string(struct writer *writer, struct stored_string stored)
{
    ARRAY_PUSH(writer->strings, {stored.length, (uint8_t *)stored.bytes});
    return (uint32_t)writer->strings.count - 1;
}

/* Only before the first of the profile's strings. */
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

static uint8_t *put_values_and_labels(const struct writer *writer, uint8_t *next,
                                      const struct row *row)
{
    size_t length = varint_length(row->samples) + varint_length(row->weight);
    next = put_field(next, FIELD_SAMPLE_VALUE, WIRE_BYTES, length);
    next = put_varint(next, row->samples);
    next = put_varint(next, row->weight);
    next = put_label(writer, next, LABEL_PID, row->pid);
    next = put_label(writer, next, LABEL_TID, row->tid);
    next = put_label(writer, next, LABEL_CPU, row->cpu);
    next = put_label(writer, next, LABEL_SLICE, row->slice);
    return put_label(writer, next, LABEL_FLAGS, row->flags);
}

static uint8_t *put_stack(struct writer *writer, uint8_t *next, uint32_t stack)
{
    const struct stack *stacks = writer->profile->stacks.items;
    for (; stack != STACK_EMPTY && writer->encoded[stack].offset == 0;
         stack = stacks[stack].parent) {
        writer->encoded[stack].offset = (size_t)(next - writer->message.items);
        next = put_varint(next, (uint64_t)stacks[stack].frame + 1);
    }
    struct encoded_stack callers = writer->encoded[stack];
    return mempcpy(next, writer->message.items + callers.offset, callers.length);
}

static void write_sample(struct writer *writer, const struct row *row)
{
    uint8_t rest[LONGEST_SAMPLE_REST];
    size_t rest_length = (size_t)(put_values_and_labels(writer, rest, row) - rest);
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

static void write_samples(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    writer->encoded = memory_new(profile->stacks.count, sizeof *writer->encoded);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        writer->encoded[i].length =
            writer->encoded[stack.parent].length + varint_length((uint64_t)stack.frame + 1);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        write_sample(writer, &profile->rows.items[i]);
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
    ARRAY_RESERVE(writer->message, writer->message.count + 2 + LONGEST_ENTRY);
    uint8_t *start = writer->message.items + writer->message.count;
    size_t length = protobuf_c_message_pack(entry, start + 2);
    put_field(start, field, WIRE_BYTES, length);
    writer->message.count += 2 + length;
}

static uint64_t write_mapping(struct writer *writer, struct pair_set *written, uint32_t module)
{
    size_t count = written->pairs.count;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = (uint64_t)pair_set_add(written, module, 0) + 1;
    if (mapping.id > count) {
        mapping.filename = add_string(writer, module);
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

static void write_frames(struct writer *writer)
{
    struct pair_set mappings = {0};
    struct pair_set functions = {0};
    for (size_t i = 0; i < writer->profile->frames.count; i++) {
        const struct frame *frame = &writer->profile->frames.items[i];
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = write_function(writer, &functions, frame);
        line.line = frame->line;
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = i + 1;
        location.mapping_id = write_mapping(writer, &mappings, frame->module);
        location.address =
            location.id << ADDRESS_ID_SHIFT | (frame->inlined ? ADDRESS_INLINED : 0) | frame->kind;
        location.n_line = 1;
        location.line = (Pprof__Line *[]){&line};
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
static Pprof__ValueType weight_type(struct writer *writer)
{
    const struct origin *origin = &writer->profile->origin;
    if (strcmp(origin->unit, "samples") == 0) {
        return value_type(writer, "weight", "count");
    }
    if (origin->off_cpu) {
        return value_type(writer, "off-cpu", origin->unit);
    }
    if (strcmp(origin->unit, "nanoseconds") == 0 &&
        (!*origin->event || strstr(origin->event, "-clock"))) {
        return value_type(writer, "cpu", origin->unit);
    }
    bool counts_events = strcmp(origin->unit, origin->event) == 0;
    return value_type(writer, *origin->event ? origin->event : "weight",
                      counts_events ? "count" : origin->unit);
}

static void write_header(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    Pprof__ValueType samples = value_type(writer, "samples", "count");
    Pprof__ValueType weight = weight_type(writer);
    stored_form_list_comments(profile, add_comment, writer);

    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.n_sample_type = 2;
    header.sample_type = (Pprof__ValueType *[]){&samples, &weight};
    header.default_sample_type = profile->weight == profile->samples ? samples.type : weight.type;
    header.period_type = &weight;
    header.period = profile->samples ? (int64_t)(profile->weight / profile->samples) : 0;
    header.time_nanos = (int64_t)profile->origin.start_unix_ns;
    header.duration_nanos = (int64_t)profile->origin.duration_ns;
    header.n_comment = writer->comments.count;
    header.comment = writer->comments.items;
    write_part(writer, &header);
}

static void write_strings(struct writer *writer)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_string_table = writer->strings.count;
    part.string_table = writer->strings.items;
    write_part(writer, &part);
}

static void add_gzipped(struct text *bytes, const uint8_t *message, size_t length)
{
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor(length < SMALL_MESSAGE ? 6 : 1);
    if (!compressor) {
        out_of_memory();
    }
    size_t room = libdeflate_gzip_compress_bound(compressor, length);
    void *gzipped = memory_resize(NULL, room, 1);
    text_add(bytes, gzipped, libdeflate_gzip_compress(compressor, message, length, gzipped, room));
    free(gzipped);
    libdeflate_free_compressor(compressor);
}

void pprof_write(const struct profile *profile, struct text *bytes)
{
    struct writer writer = {.profile = profile};
    writer.string_of = memory_new(profile->strings.strings.count, sizeof *writer.string_of);
    add_literal(&writer, "");
    for (int label = 0; label < LABEL_COUNT; label++) {
        writer.label_keys[label] = add_literal(&writer, ROW_LABEL_KEYS[label]);
    }

    write_header(&writer);
    write_samples(&writer);
    write_frames(&writer);
    /* Last, since a file that is cut short then lacks strings that it names, and is refused. */
    write_strings(&writer);
    add_gzipped(bytes, writer.message.items, writer.message.count);

    free(writer.message.items);
    free(writer.comments.items);
    free(writer.string_of);
    free(writer.strings.items);
    string_set_release(&writer.literals);
}
