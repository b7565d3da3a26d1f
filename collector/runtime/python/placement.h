/* Stands each Python frame on the native frame of the evaluation loop that runs it. */
#pragma once

#include "collector/runtime/python/codes.h"
#include "collector/runtime/python/layout.h"

struct placed_frame {
    uint32_t frame; /* 0 if it is not shown */
    size_t anchor;  /* the number of the anchor that it belongs to */
};

/* One process's interpreter. */
struct interpreter {
    const struct runtime_target *target;
    struct python_build build; /* with the address of _PyRuntime in the process */
    bool has_own_file;         /* it is not linked into an application */

    /* Reused from sample to sample. */
    ARRAY(struct placed_frame) frames;
    ARRAY(size_t) runners; /* for each anchor, the position of its native frame */
};

enum placement {
    PLACED,
    PLACED_CUT, /* outer frames are missing from `merged` */
    NOTHING_TO_PLACE,
    FRAMES_MISSED, /* the thread ran Python, and `stack` does not show what */
};

/* The sample has frames. `stack` is NULL if none was read. Fills `merged` for the first two
 * results. */
enum placement python_place(struct interpreter *interpreter, struct python_codes *codes,
                            const struct python_stack *stack, const struct runtime_sample *sample,
                            struct call_chain *merged);
void interpreter_release(struct interpreter *interpreter);
