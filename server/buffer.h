/* Appends to memory that belongs to the caller, who makes sure that there is room. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <string.h>

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

static inline void buffer_add(struct buffer *buffer, const char *bytes, size_t length)
{
    assert(length <= buffer->capacity - buffer->length);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

static inline void buffer_add_number(struct buffer *buffer, size_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    buffer_add(buffer, digits + first, sizeof digits - first);
}
