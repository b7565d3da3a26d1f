/* A sample or a wait that has its stack, on its way to being counted. */
#pragma once

#include "collector/stacks/raw_stacks.h"
#include "model/row_table.h"

struct unwound_sample {
    uint64_t time_ns; /* when it was taken, or the wait began; 0 if not recorded */
    uint64_t weight;  /* the event's period, or the wait's nanoseconds */
    struct raw_stack stack;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint32_t flags; /* of enum row_flag */
    uint8_t event;  /* its column in the rows */
};

/* Where the parts that hold samples back deliver them. Only the stack builder counts. */
struct sample_sink {
    void (*count)(void *context, const struct unwound_sample *sample);
    void *context;
};

/* A sample that is held until later records show whether its stack is whole or cut. */
struct held_sample {
    struct unwound_sample whole;
    struct raw_stack cut_stack;
};

static inline struct unwound_sample held_sample_cut(const struct held_sample *held)
{
    struct unwound_sample cut = held->whole;
    cut.stack = held->cut_stack;
    cut.flags = ROW_INCOMPLETE;
    return cut;
}

static inline void held_sample_deliver(const struct held_sample *held, bool whole,
                                       const struct sample_sink *sink)
{
    struct unwound_sample sample = whole ? held->whole : held_sample_cut(held);
    sink->count(sink->context, &sample);
}
