/* The Maglev compiler of V8 13.6 writes no position table. But at each call and each check it
 * records the interpreter's frames that it would fall back to, and those show what it inlined. */
#pragma once

#include "collector/runtime/flow.h"
#include "collector/runtime/v8/code.h"

enum {
    V8_CHECKPOINT_VERSION = 13, /* the only one whose records we know */
    V8_CHECKPOINT_DEPTH = 32,
};

struct v8_checkpoint {
    size_t count;
    struct {
        uint64_t function;
        int64_t bytecode_offset;
    } frames[V8_CHECKPOINT_DEPTH]; /* outermost first */
};

/* That of the call which returns to the instruction at `next`, if `at_call`; or else of the first
 * call or check from there on. It has no frames if there is none. False if it cannot be read. */
bool v8_checkpoint_find(const struct v8_heap *heap, flow_decoder *decode, struct v8_code code,
                        uint64_t next, bool at_call, struct v8_checkpoint *checkpoint);
