/* The name of each script, and where its lines begin. */
#pragma once

#include "collector/runtime/v8/heap.h"
#include "model/base/pair_set.h"

struct v8_script {
    struct text file; /* empty for code that was given to eval */
    int32_t first_line;
    int32_t length;             /* of the part of the source that has been read */
    ARRAY(int32_t) line_starts; /* of each line but the first */
};

/* All zeros is empty. */
struct v8_scripts {
    struct pair_set keys;
    ARRAY(struct v8_script) scripts;
    size_t line_count;
};

/* Tells it from every other script of its heap, wherever it moves. */
uint64_t v8_script_identity(const struct v8_heap *heap, uint64_t object);
/* NULL for what is no script. The result is good until the next call. */
struct v8_script *v8_scripts_find(struct v8_scripts *scripts, const struct v8_heap *heap,
                                  uint64_t object);
/* The line of a character, from 1; 0 if unknown. */
uint32_t v8_script_line(const struct v8_script *script, int32_t character);
void v8_scripts_release(struct v8_scripts *scripts);
