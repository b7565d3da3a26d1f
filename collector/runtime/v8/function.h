/* A function, as V8's SharedFunctionInfo describes it: all that its closures have in common. */
#pragma once

#include "collector/runtime/v8/heap.h"

/* The function of a closure, or 0. Closures move often, and the place that one has left still leads
 * to its function until it is used again. After that it can lead to another, so the result counts
 * only if something else bears it out. */
uint64_t v8_closure_function(const struct v8_heap *heap, uint64_t closure);
/* The same, of a feedback vector. */
uint64_t v8_feedback_function(const struct v8_heap *heap, uint64_t vector);

/* 0 for one of V8's own, such as Array.prototype.map. */
uint64_t v8_function_script(const struct v8_heap *heap, uint64_t function);
/* False for those, and for one that WebAssembly exports. */
bool v8_function_is_javascript(const struct v8_heap *heap, uint64_t function);
/* Tells it from every other function of its heap, wherever it moves. */
uint64_t v8_function_identity(const struct v8_heap *heap, uint64_t function);
/* 0 if it has none. */
uint64_t v8_function_bytecode(const struct v8_heap *heap, uint64_t function);
/* The bytecode that baseline code was compiled from, or 0. */
uint64_t v8_baseline_source(const struct v8_heap *heap, uint64_t code);

/* Gives its own name or, failing that, the one that V8 inferred from an assignment, which may be
 * empty too. `start` is its first character in the script. */
bool v8_function_describe(const struct v8_heap *heap, uint64_t function, struct text *name,
                          int32_t *start);
