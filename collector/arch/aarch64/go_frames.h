/* How Go lays out a frame on aarch64. */
#pragma once

#include "collector/arch/arch.h"

/* As in struct arch. */
struct rule a64_go_rule(struct code_window *code, const struct go_function *function,
                        int32_t frame_size, uint64_t address, bool at_call);
