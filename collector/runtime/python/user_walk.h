/* The walk of bpf/python_walk.h, run by us on memory that we read from outside the process. */
#pragma once

#include "collector/bpf/python.h"
#include "collector/runtime/target_memory.h"

enum {
    USER_WALK_SENT_SLOTS = 4096
};

/* Takes a struct python_code or a struct python_stack. False if it had no room. */
typedef bool python_record_sink(void *context, const void *record, size_t size);

/* Large, so allocate it. Set all but `sent`, and in `walk` what that struct asks for. */
struct user_walk {
    struct python_walk walk;
    struct target_memory *memory;
    python_record_sink *sink;
    void *context;
    uint64_t sent[USER_WALK_SENT_SLOTS];
};

/* Sends the code that is new, leaves the stack in `walk.stack`, and returns its size. The stack is
 * torn if the thread has moved on by the end. */
size_t user_walk_run(struct user_walk *user);
/* Fills in `walk.code`, but for its identity, and returns its size. */
size_t user_walk_describe(struct user_walk *user, uint64_t address);
