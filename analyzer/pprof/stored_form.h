/* How a profile is laid out in pprof, for the writer and the reader. See docs/formats.md. */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"
#include "model/profile.h"

enum {
    STORED_FORMAT_VERSION = 1,

    /* A location's address is its id, shifted, above these bits. */
    ADDRESS_KIND_MASK = 3,
    ADDRESS_INLINED = 4,
    ADDRESS_ID_SHIFT = 4,
};

/* Protocol Buffers' wire types, and the fields that are written or found without protobuf-c. */
enum wire_type {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

enum {
    WIRE_TYPE_BITS = 3,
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

/* Calls `add` with each comment that stands for the origin, the quality, a fact or a note. */
void stored_form_list_comments(const struct profile *profile,
                               void (*add)(void *context, const char *comment), void *context);
/* Whether it is the comment that marks a file as ours. */
bool stored_form_is_version(struct span comment);
/* Puts into the profile what the comment stands for. */
bool stored_form_apply_comment(struct profile *profile, struct span comment, struct error *err);
