/* Keeps track of which code or bytecode lies at an address.
 *
 * Memory is read a batch at a time, after the samples. What is there then is taken to have been
 * there at the sample, unless something else was seen there lately: nothing tells when it changed.
 * If nothing is there, what was seen lately has only just moved or gone. */
#pragma once

#include "collector/runtime/v8/code.h"
#include "model/base/pair_set.h"

struct v8_occupant {
    uint64_t identity;   /* stays the same when the collector moves objects */
    bool is_trusted;     /* to have been there for the samples of this batch */
    bool is_present;     /* so its objects can be read */
    struct v8_code code; /* of machine code */
    uint64_t function;   /* of bytecode */
    /* The last batches in which the address was read, held something, and held something new. */
    uint64_t checked;
    uint64_t seen;
    uint64_t changed;
};

/* All zeros is empty. */
struct v8_occupants {
    struct pair_set keys;
    ARRAY(struct v8_occupant) occupants;
};

/* What a frame says of its function. Bytecode does not lead to its own. */
struct v8_hints {
    uint64_t closure;
    uint64_t feedback;
    uint64_t bytecode;
};

struct v8_occupant v8_occupant_of_address(struct v8_occupants *occupants,
                                          const struct v8_heap *heap, uint64_t address);
struct v8_occupant v8_occupant_of_bytecode(struct v8_occupants *occupants,
                                           const struct v8_heap *heap, struct v8_hints hints);
/* Leaves it empty. */
void v8_occupants_release(struct v8_occupants *occupants);
