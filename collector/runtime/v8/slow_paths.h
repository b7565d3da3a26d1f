/* V8 moves slow paths, such as write barriers and calls of the collector, to the end of optimised
 * code, and gives most of them no position. Its table would charge them to whichever inlined
 * function comes last. Each ends by jumping back to the code that it serves, which has one. */
#pragma once

#include "collector/runtime/flow.h"
#include "collector/runtime/v8/code.h"
#include "collector/runtime/v8/positions.h"

/* As v8_position_find, for an instruction of optimised code. `address` may be within a call. */
struct v8_position v8_position_in_code(const struct v8_heap *heap, flow_decoder *decode,
                                       struct v8_code code, struct bytes table, uint64_t address);
