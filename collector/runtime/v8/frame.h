/* The frame that the frame pointer points at, and the code that it belongs to.
 *
 * Every frame of V8's has a frame record, but many builtins make no frame, and a function has none
 * in its prologue and its epilogue. The frame pointer is then still the caller's. */
#pragma once

#include "collector/runtime/v8/reader.h"

/* A slot is 0 if the frame does not reach down to it. The last three hold what their names say only
 * in the frames of the interpreter and of baseline code, and can be left over from one. */
struct v8_frame {
    uint64_t pointer;
    uint64_t callers_pointer;
    uint64_t return_address;
    uint64_t
        marker; /* a JavaScript frame has an object here, and any other has its type, doubled */
    uint64_t closure;
    uint64_t bytecode;
    uint64_t bytecode_offset;
    uint64_t feedback;
};

/* What an address is in. */
struct v8_place {
    uint64_t address;
    uint64_t builtin;    /* the module's own address, for a builtin; otherwise 0 */
    struct v8_code code; /* for what V8 compiled */
};

struct v8_frame v8_frame_read(const struct v8_reader *reader, const struct guided_step *step);
struct v8_place v8_place_find(struct v8_reader *reader, const struct address_space *space,
                              uint64_t address);

static inline bool v8_frame_is_javascript(const struct v8_frame *frame)
{
    return v8_is_object(frame->marker);
}

static inline bool v8_frame_has_type(const struct v8_frame *frame, int32_t type)
{
    return frame->marker == 2 * (uint64_t)type;
}

static inline bool v8_place_is_javascript(const struct v8_place *place)
{
    return place->code.kind == V8_CODE_BASELINE || place->code.kind == V8_CODE_OPTIMISED;
}

static inline bool v8_place_is_stub(const struct v8_place *place)
{
    return place->builtin != 0 || place->code.kind == V8_CODE_STUB;
}

/* Whether the frame is a stub's, or that of a function which is not JavaScript. */
bool v8_frame_is_builtin(const struct v8_reader *reader, const struct v8_frame *frame);
/* Whether the frame's closure and its bytecode are of one function. */
bool v8_frame_has_own_bytecode(const struct v8_reader *reader, const struct v8_frame *frame);
/* Whether it has an offset in that bytecode too, which baseline code does not keep. */
bool v8_frame_is_interpreted(const struct v8_reader *reader, const struct v8_frame *frame);
/* Whether the frame can be shown to be of that code. */
bool v8_frame_is_of(const struct v8_reader *reader, const struct v8_frame *frame,
                    const struct v8_place *place);
