#include "analyzer/read/pprof/wire.h"

#include "analyzer/pprof/stored_form.h"
#include "analyzer/read/input/limits.h"

#include <stdlib.h>

enum {
    LONGEST_FIELD_HEADER = 20,
    HIGHEST_KNOWN_FIELD = 15,
    /* Two bytes on the wire can ask protobuf-c for a hundred in memory. */
    TABLES_BUDGET = 512 * MEBIBYTE,
    SAMPLE_BUDGET = 8 * MEBIBYTE,
    ALLOCATION_OVERHEAD = 16,
};

/* The start of a field at the top of the message. */
struct field {
    uint64_t number;
    uint64_t type;
    size_t header_length;
    uint64_t content_length;
};

static bool take_varint(struct span *bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && bytes->length > 0; shift += 7) {
        uint8_t byte = (uint8_t)*bytes->bytes;
        *bytes = span_after(*bytes, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

static bool parse_field(struct span bytes, struct field *field)
{
    struct span rest = bytes;
    uint64_t tag = 0;
    uint64_t value = 0;
    if (!take_varint(&rest, &tag) || !take_varint(&rest, &value)) {
        return false;
    }
    field->number = tag >> WIRE_TYPE_BITS;
    field->type = tag & ((1U << WIRE_TYPE_BITS) - 1);
    field->header_length = bytes.length - rest.length;
    field->content_length = field->type == WIRE_BYTES ? value : 0;
    return field->number > 0 && (field->type == WIRE_VARINT || field->type == WIRE_BYTES);
}

static bool is_not_binary(char byte)
{
    return byte == '\0' || (unsigned char)byte >= '\t';
}

static bool fits_a_profile(const struct field *field)
{
    const ProtobufCFieldDescriptor *known = protobuf_c_message_descriptor_get_field(
        &pprof__profile__descriptor, (unsigned)field->number);
    bool needs_bytes =
        field->number == FIELD_PROFILE_SAMPLE || (known && known->type != PROTOBUF_C_TYPE_INT64);
    return field->number <= HIGHEST_KNOWN_FIELD && (!needs_bytes || field->type == WIRE_BYTES);
}

/* A sample type holds only numbers. Other protocol buffers, such as OpenTelemetry's profiles, nest
 * further messages in their first field. */
static bool is_foreign_message(const struct field *field, struct span bytes)
{
    struct span content = {bytes.bytes + field->header_length, field->content_length};
    struct field first;
    return field->number == FIELD_PROFILE_SAMPLE_TYPE && parse_field(content, &first) &&
           first.type == WIRE_BYTES;
}

/* The format has no magic number, but it starts with several small fields, and unlike text it is
 * full of small numbers. */
bool pprof_file_starts(struct span head)
{
    struct span rest = head;
    size_t fields = 0;
    for (struct field field; rest.length > 0; fields++) {
        if (!parse_field(rest, &field) || !fits_a_profile(&field) ||
            field.content_length > rest.length - field.header_length) {
            break;
        }
        if (is_foreign_message(&field, rest)) {
            return false;
        }
        rest = span_after(rest, field.header_length + field.content_length);
    }
    struct span parsed = span_between(head.bytes, rest.bytes);
    return fields >= (rest.length > 0 ? 3 : 1) && !span_all(parsed, is_not_binary);
}

bool pprof_damaged(struct error *err, const char *what)
{
    error_set(err, "the pprof data is truncated or damaged: %s", what);
    return error_remedy(err, "Copy the file again, or record it again.");
}

static bool refuse_size(struct error *err)
{
    error_set(err, "the pprof data is larger than the limit of %d MiB", LIMIT_PPROF / MEBIBYTE);
    return error_remedy(err, "Use a shorter recording, or convert it to folded stacks.");
}

static bool move_bytes(struct stream *stream, uint64_t length, struct text *destination)
{
    while (length > 0) {
        struct span ready = stream_peek(stream, 1);
        size_t part = ready.length < length ? ready.length : length;
        if (part == 0) {
            return false;
        }
        text_add(destination, ready.bytes, part);
        stream_skip(stream, part);
        length -= part;
    }
    return true;
}

static bool sort_fields(struct stream *stream, struct text *samples, struct text *tables,
                        struct error *err)
{
    for (struct span ready; (ready = stream_peek(stream, LONGEST_FIELD_HEADER)).length > 0;) {
        size_t offset = samples->length + tables->length;
        struct field field;
        if (!parse_field(ready, &field)) {
            pprof_damaged(err, "no field starts here");
        } else if (field.content_length > LIMIT_PPROF ||
                   offset + field.content_length > LIMIT_PPROF) {
            refuse_size(err);
        } else if (!move_bytes(stream, field.header_length + field.content_length,
                               field.number == FIELD_PROFILE_SAMPLE ? samples : tables)) {
            pprof_damaged(err, "it ends within a field");
        } else {
            continue;
        }
        return error_prefix(err, "byte %s", grouped(offset).digits);
    }
    return true;
}

struct budget {
    size_t left;
    bool spent;
};

static void *allocate_within(void *context, size_t size)
{
    struct budget *budget = context;
    if (size >= budget->left || budget->left - size < ALLOCATION_OVERHEAD) {
        budget->spent = true;
        return NULL;
    }
    budget->left -= size + ALLOCATION_OVERHEAD;
    return memory_resize(NULL, size, 1);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

/* The result is freed with protobuf-c's own allocator, which is also malloc's. */
static void *unpack(const ProtobufCMessageDescriptor *kind, struct span bytes,
                    struct budget *budget)
{
    ProtobufCAllocator allocator = {allocate_within, release, budget};
    return protobuf_c_message_unpack(kind, &allocator, bytes.length, (const uint8_t *)bytes.bytes);
}

bool pprof_file_load(struct pprof_file *file, struct stream *stream, struct error *err)
{
    *file = (struct pprof_file){0};
    struct text tables = {0};
    if (sort_fields(stream, &file->samples, &tables, err) && stream_check(stream, err)) {
        struct budget budget = {.left = TABLES_BUDGET};
        struct span bytes = {text_string(&tables), tables.length};
        file->tables = unpack(&pprof__profile__descriptor, bytes, &budget);
        if (budget.spent) {
            refuse_size(err);
        } else if (!file->tables) {
            pprof_damaged(err, "its tables cannot be decoded");
        }
    }
    text_release(&tables);
    return file->tables != NULL;
}

void pprof_file_release(struct pprof_file *file)
{
    pprof__profile__free_unpacked(file->tables, NULL);
    text_release(&file->samples);
}

bool pprof_file_each_sample(const struct pprof_file *file,
                            bool (*take)(void *context, const Pprof__Sample *sample,
                                         struct error *err),
                            void *context, struct error *err)
{
    struct span rest = {text_string(&file->samples), file->samples.length};
    struct field field;
    for (uint64_t number = 1; parse_field(rest, &field); number++) {
        struct span bytes = {rest.bytes + field.header_length, field.content_length};
        struct budget budget = {.left = SAMPLE_BUDGET};
        Pprof__Sample *sample = unpack(&pprof__sample__descriptor, bytes, &budget);
        bool taken = sample         ? take(context, sample, err)
                     : budget.spent ? limit_refuse_depth(err)
                                    : pprof_damaged(err, "it cannot be decoded");
        pprof__sample__free_unpacked(sample, NULL);
        if (!taken) {
            return error_prefix(err, "sample %s", grouped(number).digits);
        }
        rest = span_between(span_end(bytes), span_end(rest));
    }
    return true;
}

bool pprof_file_string(const struct pprof_file *file, int64_t index, struct span *string,
                       struct error *err)
{
    *string = span_of("");
    if ((uint64_t)index >= file->tables->n_string_table) {
        return pprof_damaged(err, "it names a string that it lacks");
    }
    ProtobufCBinaryData stored = file->tables->string_table[index];
    if (stored.len > 0) {
        *string = (struct span){(const char *)stored.data, stored.len};
    }
    return stored.len <= LIMIT_NAME || limit_refuse_name(err);
}
