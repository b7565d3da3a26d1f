/* Reads JavaScript's strings, which can be trees of pieces in two encodings. */
#pragma once

#include "collector/runtime/v8/heap.h"

/* In UTF-16 units; -1 for what is no string. */
int32_t v8_string_length(const struct v8_heap *heap, uint64_t string);
/* Copies `count` units, from the one at `first`. */
bool v8_string_units(const struct v8_heap *heap, uint64_t string, int32_t first, uint16_t *units,
                     int32_t count);
/* Replaces `text` with the string, in UTF-8. A very long one is cut. */
bool v8_string_text(const struct v8_heap *heap, uint64_t string, struct text *text);
