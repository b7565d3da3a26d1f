/* Tries the ways out of a frame of the JVM's code, and accepts one only if it leads to a frame. */
#pragma once

#include "collector/runtime/hotspot/places.h"

/* Words from an interpreted frame's frame pointer. */
enum {
    SLOT_CALLERS_STACK = -1,
    SLOT_OUTGOING_STACK = -2, /* 0 unless the frame is calling a Java method */
    SLOT_METHOD = -3,
};

/* One step of a walk through the JVM's code. */
struct java_step {
    struct places *places;
    struct guided_step *guided;
    uint64_t stack_pointer, frame_pointer; /* the second is 0 if unknown */
    bool out_of_copy;                      /* a way that was tried lies beyond the copy */
};

struct java_caller {
    uint64_t return_address, stack_pointer, frame_pointer;
    /* An interpreted frame stretches its caller's. If that is compiled, this is where it began. */
    uint64_t unstretched;
};

struct interpreted_frame {
    uint64_t method;
    uint32_t bytecode;
    bool calling;
};

/* False beyond the copy, which sets `out_of_copy` if the word could be on the stack. */
bool java_step_read(struct java_step *step, uint64_t address, uint64_t *word);
/* By DWARF's number; 0 if unknown. */
uint64_t java_step_register(const struct java_step *step, uint8_t number);
/* False unless there is such a frame at that frame pointer. */
bool java_step_read_interpreted(struct java_step *step, uint64_t frame_pointer,
                                struct interpreted_frame *frame);

/* Each of these fills in the guided step's caller if it returns true. */

/* For a caller that the JVM's own rules give. */
bool callers_take(struct java_step *step, struct java_caller caller);
/* For one that may be what an earlier call left on the stack. Its frame must be sound too. */
bool callers_try(struct java_step *step, struct java_caller caller);

/* The caller of a frame that has this size, or whose record is at this address. */
bool callers_of_size(struct java_step *step, uint64_t size, struct java_caller *caller);
bool callers_of_record(struct java_step *step, uint64_t record, struct java_caller *caller);
/* The caller of code that has done nothing since it was called. */
bool callers_of_no_frame(struct java_step *step, struct java_caller *caller);

bool callers_try_rule(struct java_step *step, const struct rule *rule);
bool callers_try_handovers(struct java_step *step, const struct handover *handovers);
