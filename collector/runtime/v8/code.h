/* Finds the object of V8's that holds an instruction. The frame's closure would not do: it does not
 * lead to code that was replaced, nor to code that a running loop jumped into. */
#pragma once

#include "collector/runtime/v8/heap.h"

enum v8_code_kind {
    V8_CODE_NONE,
    V8_CODE_STUB, /* of V8's own, though made while it runs */
    V8_CODE_REGEXP,
    V8_CODE_BASELINE,
    V8_CODE_OPTIMISED, /* by Maglev or TurboFan */
};

struct v8_code {
    enum v8_code_kind kind;
    uint64_t holder; /* the object that the instructions are in */
    uint64_t object; /* the one that describes them */
    uint64_t start;  /* of the instructions */
    uint32_t size;
};

/* The code in `holder`, if that covers the address. */
struct v8_code v8_code_in(const struct v8_heap *heap, uint64_t holder, uint64_t address);
/* Searches the memory before the address for the holder. */
struct v8_code v8_code_find(const struct v8_heap *heap, uint64_t address);

/* Tells it from other code that comes to lie in its place. 0 for none, and for optimised code that
 * V8 has stripped of its data. */
uint64_t v8_code_identity(const struct v8_heap *heap, struct v8_code code);
/* The function that optimised code was compiled for, or 0. */
uint64_t v8_optimised_function(const struct v8_heap *heap, struct v8_code code);
