/* A view of part of a file, with reads that stay inside it. */
#pragma once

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
