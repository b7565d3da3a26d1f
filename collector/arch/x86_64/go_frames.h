/* How Go lays out a frame on x86-64. */
#pragma once

#include "collector/arch/rule.h"
#include "collector/elf/code_window.h"
#include "collector/elf/go_table.h"

/* As in struct arch. */
struct rule x86_go_rule(struct code_window *code, const struct go_function *function,
                        int32_t frame_size, uint64_t address, bool at_call);
