/* Stacks of addresses, before they have names. Each is stored once, as a frame and the stack of its
 * callers. */
#pragma once

#include "collector/unwind/unwinder.h"
#include "model/base/pair_set.h"
#include "model/base/string_set.h"

/* Where a raw frame's address belongs. Values below these are module ids. */
enum raw_frame_kind {
    RAW_COMMAND = INT32_MAX - 5, /* this and the next have the number of a label for an address */
    RAW_MARKER,
    RAW_KERNEL,
    RAW_UNMAPPED,
    RAW_RUNTIME, /* the address is the number of a runtime's frame */
};

/* Added to a module's id, for code that only runs a runtime's frames. */
#define RAW_INTERPRETER (UINT32_C(1) << 31)

/* A stack of one struct raw_stacks. A profile numbers its stacks differently. */
struct raw_stack {
    uint32_t number;
};

#define RAW_STACK_EMPTY ((struct raw_stack){0})

struct raw_frame {
    struct raw_stack callers; /* has a lower number than the stack that this frame ends */
    uint32_t kind;
    uint64_t address;
};

/* All zeros is empty. */
struct raw_stacks {
    struct pair_set frames;   /* stack n is pair n - 1: (callers << 32 | kind, address) */
    struct string_set labels; /* of commands and markers */
};

void raw_stacks_release(struct raw_stacks *stacks);

/* These return the stack in which `callers` calls the new frames. */
struct raw_stack raw_stacks_push(struct raw_stacks *stacks, struct raw_stack callers, uint32_t kind,
                                 uint64_t address);
struct raw_stack raw_stacks_push_label(struct raw_stacks *stacks, struct raw_stack callers,
                                       enum raw_frame_kind kind, const char *label);
/* `frames` are innermost first. */
struct raw_stack raw_stacks_push_user(struct raw_stacks *stacks, struct raw_stack callers,
                                      const struct code_address *frames, size_t count);

/* Adds one of the stacks of `source` to `stacks`. */
struct raw_stack raw_stacks_copy(struct raw_stacks *stacks, const struct raw_stacks *source,
                                 struct raw_stack stack);

/* The stacks are numbered from 1 to this. */
static inline uint32_t raw_stacks_count(const struct raw_stacks *stacks)
{
    return (uint32_t)stacks->frames.pairs.count;
}

/* The innermost frame of a stack that is not empty. */
static inline struct raw_frame raw_stacks_leaf(const struct raw_stacks *stacks,
                                               struct raw_stack stack)
{
    struct pair pair = stacks->frames.pairs.items[stack.number - 1];
    return (struct raw_frame){{(uint32_t)(pair.first >> 32)}, (uint32_t)pair.first, pair.second};
}
