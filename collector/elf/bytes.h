/* A view of part of a file, with reads that stay inside it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *start; /* NULL where there are none */
    size_t size;
};

/* None from the end on. */
static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    return offset < bytes.size ? (struct bytes){bytes.start + offset, bytes.size - offset}
                               : (struct bytes){0};
}

/* These give 0 for a number that does not lie wholly inside. */

static inline uint32_t bytes_u32(struct bytes bytes, uint64_t offset)
{
    uint32_t number = 0;
    bytes = bytes_from(bytes, offset);
    if (bytes.size >= sizeof number) {
        memcpy(&number, bytes.start, sizeof number);
    }
    return number;
}

static inline uint64_t bytes_u64(struct bytes bytes, uint64_t offset)
{
    bytes = bytes_from(bytes, offset);
    return bytes.size < 8 ? 0 : (uint64_t)bytes_u32(bytes, 4) << 32 | bytes_u32(bytes, 0);
}

/* These take from the start of `rest`. What is not wholly there uses it up. */

/* None unless there are so many. */
static inline struct bytes bytes_take(struct bytes *rest, uint64_t size)
{
    struct bytes taken = size <= rest->size ? (struct bytes){rest->start, size} : (struct bytes){0};
    *rest = bytes_from(*rest, size);
    return taken;
}

/* Little-endian. 0 if it is wider than 8 bytes. */
static inline uint64_t bytes_take_number(struct bytes *rest, uint64_t size)
{
    uint64_t number = 0;
    struct bytes taken = bytes_take(rest, size);
    if (taken.start && size <= sizeof number) {
        memcpy(&number, taken.start, taken.size);
    }
    return number;
}

static inline uint8_t bytes_take_byte(struct bytes *rest)
{
    if (rest->size == 0) {
        return 0;
    }
    rest->size--;
    return *rest->start++;
}

/* LEB128: seven bits to a byte, the lowest first. */
static inline uint64_t bytes_take_varint(struct bytes *rest, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = bytes_take_byte(rest);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            return is_signed && byte >= 0x40 ? number - (UINT64_C(0x80) << shift) : number;
        }
    }
    return number;
}

/* NULL unless it ends with a zero. */
static inline const char *bytes_take_string(struct bytes *rest)
{
    size_t length = rest->start ? strnlen((const char *)rest->start, rest->size) : 0;
    return (const char *)bytes_take(rest, length + 1).start;
}
