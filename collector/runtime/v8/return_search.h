/* Finds the caller of code that has no frame. Its return address is near the top of the stack or in
 * a register, among others that are left over from earlier calls. The right one follows a call, in
 * the code that the frame belongs to. */
#pragma once

#include "collector/runtime/v8/frame.h"

/* All zeros is none. */
struct v8_return {
    uint64_t address;
    uint64_t stack_pointer;
};

/* Where the instructions show the return address to be, if they show that there is no frame. */
struct v8_return v8_return_by_rule(const struct v8_reader *reader, const struct guided_step *step,
                                   const struct rule *rule);
/* What it returns to; nothing unless that is V8's code, just after a call. */
struct v8_place v8_return_place(struct v8_reader *reader, const struct guided_step *step,
                                struct v8_return candidate);
/* The first in the registers and on the stack that leads to the frame's code. */
struct v8_return v8_return_search(struct v8_reader *reader, const struct guided_step *step,
                                  const struct v8_frame *frame);
