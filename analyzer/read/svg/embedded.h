/* The profile that our own SVG carries, as base64. */
#pragma once

#include "analyzer/read/input/reading.h"
#include "model/base/text.h"

/* All zeros is empty; release `bytes` when done. */
struct embedded {
    struct text bytes;
    uint32_t bits; /* not yet a whole byte */
    unsigned bit_count;
};

/* Decodes the next piece of the text. */
bool embedded_add(struct embedded *embedded, struct span base64, struct error *err);
bool embedded_read(const struct embedded *embedded, struct reading *reading, struct error *err);
