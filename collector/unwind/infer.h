/* Works out rules from the instructions, for code that has no unwind table. */
#pragma once

#include "collector/unwind/code.h"
#include "collector/unwind/rule.h"

/* Follows the code from an instruction to its function's return, to see where that finds the return
 * address. `after_call` says that the instruction is itself returned to. RULE_NONE if no path
 * tells. */
struct rule infer_from_return(struct code *code, uint64_t address, bool after_call);

/* Whether a prologue that sets the frame pointer leads to the instruction. This serves functions
 * that never return. */
bool infer_frame_pointer(struct code *code, uint64_t address);

/* The end of the straight run of instructions that starts at the address. */
uint64_t infer_end_of_run(struct code *code, uint64_t address);
