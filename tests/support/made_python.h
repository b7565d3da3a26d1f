/* A Python process that exists only as bytes, for the unit tests and the fuzzer. Its address 0 is
 * the first byte. */
#pragma once

#include "collector/runtime/python/layout.h"
#include "collector/runtime/python/placement.h"
#include "collector/runtime/python/user_walk.h"

#include <stdlib.h>

enum {
    MADE_RUNTIME = 0, /* the address of _PyRuntime */
    MADE_TID = 7,
    MADE_LOOP = 0x1000, /* of the evaluation loop, in its module */
};

struct made_python {
    struct bytes bytes;
    struct module module;
    struct runtime_frames frames;
    struct runtime_target target;
    struct interpreter interpreter;
    struct python_codes codes;
    struct user_walk user;
    struct call_chain merged;
};

/* What lies past the bytes reads as zeros for a while, and then not at all. */
static ssize_t read_made(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct made_python *made = context;
    struct bytes there = bytes_from(made->bytes, address);
    memset(bytes, 0, size);
    if (there.start) {
        memcpy(bytes, there.start, there.size < size ? there.size : size);
    }
    return there.start ? (ssize_t)size : 0;
}

static bool take_made_code(void *context, const void *record, size_t size)
{
    python_codes_add(context, record, size);
    return true;
}

static struct made_python *made_python_new(struct python_layout layout, struct bytes bytes)
{
    struct made_python *made = memory_new(1, sizeof *made);
    struct python_process process = {MADE_RUNTIME, layout};
    made->bytes = bytes;
    made->target = (struct runtime_target){.module = &made->module,
                                           .memory = target_memory_new(read_made, made),
                                           .frames = &made->frames};
    made->interpreter =
        (struct interpreter){.target = &made->target, .build = {process, MADE_LOOP, 1}};
    made->user.walk.process = process;
    made->user.walk.tid = MADE_TID;
    made->user.memory = made->target.memory;
    made->user.sink = take_made_code;
    made->user.context = &made->codes;
    return made;
}

/* Reads the bytes as they are now, and leaves the result in `merged`. */
static enum placement made_python_sample(struct made_python *made,
                                         const struct runtime_sample *sample)
{
    target_memory_begin(made->target.memory, target_memory_batch(made->target.memory) + 1);
    user_walk_run(&made->user);
    made->merged.frames.count = 0;
    return python_place(&made->interpreter, &made->codes, &made->user.walk.stack, sample,
                        &made->merged);
}

static void made_python_free(struct made_python *made)
{
    free(made->merged.frames.items);
    python_codes_release(&made->codes);
    interpreter_release(&made->interpreter);
    target_memory_free(made->target.memory);
    runtime_frames_release(&made->frames);
    free(made);
}
