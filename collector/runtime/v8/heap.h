/* Reads the objects of V8's heap. An object is known by its tagged pointer, and 0 is none. The
 * collector moves objects, so a pointer may lead to anything: check its type before its fields. */
#pragma once

#include "collector/runtime/target_memory.h"
#include "collector/runtime/v8/layout.h"
#include "model/base/memory.h"

enum {
    V8_WORD = 8,
    V8_OBJECT_TAG = 1,
    V8_NO_TYPE = -1,
};

struct v8_heap {
    struct v8_layout layout;
    struct target_memory *memory;
};

struct v8_bytes {
    ARRAY(uint8_t) bytes;
};

static inline bool v8_is_object(uint64_t value)
{
    return value % V8_WORD == V8_OBJECT_TAG;
}

/* A small integer is kept in the upper half of a word. */
static inline bool v8_is_integer(uint64_t value)
{
    return (uint32_t)value == 0;
}

static inline int32_t v8_integer(uint64_t value)
{
    return (int32_t)(value >> 32);
}

static inline uint64_t v8_address(uint64_t object, int64_t offset)
{
    return object - V8_OBJECT_TAG + (uint64_t)offset;
}

/* The word at `offset` bytes into the object; 0 if there is none. */
uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset);
/* Its instance type, or V8_NO_TYPE. */
int32_t v8_type(const struct v8_heap *heap, uint64_t object);
/* The object itself if it has that type, and otherwise 0. */
uint64_t v8_as(const struct v8_heap *heap, uint64_t object, int32_t type);
/* Of an array of words, weak or strong; 0 beyond its end. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int32_t index);
/* Replaces `copy` with the contents of a byte array or of a bytecode array. */
bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct v8_bytes *copy);
