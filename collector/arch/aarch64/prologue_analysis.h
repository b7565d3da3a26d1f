/* Works out rules from aarch64 instructions, for code that has no unwind table. */
#pragma once

#include "collector/arch/arch.h"

/* As `infer_rule` in struct arch. It follows the code to its function's return, to see what that
 * restores. If there is none, it runs the prologue, to see what that saves. */
struct rule a64_infer_rule(struct code_window *code, uint64_t address, bool at_call,
                           bool look_back);
