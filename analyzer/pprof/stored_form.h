/* How a profile is laid out in pprof, for the writer and the reader. See docs/formats.md. */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"
#include "model/profile.h"

enum {
    STORED_FORMAT_VERSION = 2,

    /* pprof has no field for a frame's kind, so each kind has mappings of its own, with the kind in
     * their file offset. That is 0 for a program's own code, as pprof needs it to disassemble. */
    OFFSET_KIND_MASK = 255,
    OFFSET_INLINED = 256, /* the location's outermost frame is inlined too */

    /* Version 1 has these in a location's address instead, and no real addresses. */
    VERSION_1_KIND_MASK = 3,
    VERSION_1_INLINED = 4,

    VALUES_PER_EVENT = 2, /* samples, then weight */
    MOST_LOCATION_FRAMES = 32,
    KIND_EVENT_SHIFT = 6, /* in the log's column `kind`, above the marks */
};

/* Protocol Buffers' wire types, and the fields that are written or found without protobuf-c. */
enum wire_type {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

enum {
    WIRE_TYPE_BITS = 3,
    FIELD_PROFILE_SAMPLE_TYPE = 1,
    FIELD_PROFILE_SAMPLE = 2,
    FIELD_PROFILE_MAPPING = 3,
    FIELD_PROFILE_LOCATION = 4,
    FIELD_PROFILE_FUNCTION = 5,
    FIELD_SAMPLE_LOCATION = 1,
    FIELD_SAMPLE_VALUE = 2,
    FIELD_SAMPLE_LABEL = 3,
    FIELD_LABEL_KEY = 1,
    FIELD_LABEL_NUMBER = 3,
    FIELD_LABEL_UNIT = 4,
};

enum row_label {
    LABEL_PID,
    LABEL_TID,
    LABEL_CPU,
    LABEL_SLICE,
    LABEL_FLAGS,
    LABEL_COUNT,
};

extern const char *const ROW_LABEL_KEYS[LABEL_COUNT];

/* The log stores how each entry differs from what those before it lead one to expect. All zeros is
 * the start. */
struct log_cursor {
    uint64_t end_ns;
    uint64_t sample_weight;
};

static inline uint64_t log_cursor_weight(const struct log_cursor *cursor,
                                         const struct log_entry *entry)
{
    return entry->marks & ENTRY_WAIT ? entry->duration_ns / 1000 : cursor->sample_weight;
}

static inline void log_cursor_pass(struct log_cursor *cursor, const struct log_entry *entry)
{
    cursor->end_ns = log_entry_end(entry);
    cursor->sample_weight = entry->marks & ENTRY_WAIT ? cursor->sample_weight : entry->weight;
}

/* Calls `add` with each comment that stands for an event, the origin, the quality, a fact or a
 * note. */
void stored_form_list_comments(const struct profile *profile,
                               void (*add)(void *context, const char *comment), void *context);
/* The version, if this is the comment that marks a file as ours; otherwise it is left alone. Fails
 * for a version that this program cannot read. */
bool stored_form_read_version(struct span comment, unsigned *version, struct error *err);
/* Puts into the profile what the comment stands for. */
bool stored_form_apply_comment(struct profile *profile, struct span comment, struct error *err);
