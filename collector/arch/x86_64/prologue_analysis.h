/* Works out rules from the instructions, for code that has no unwind table. */
#pragma once

#include "collector/arch/rule.h"
#include "collector/elf/code_window.h"

/* Follows the code from an instruction to its function's return, to see where that finds the return
 * address. For a function that never returns, `look_back` also tries the prologue before the
 * instruction. RULE_NONE if nothing tells. */
struct rule prologue_rule(struct code_window *code, uint64_t address, bool at_call, bool look_back);

/* Whether control can flow from one instruction to another of the same function. */
bool prologue_leads_to(struct code_window *code, uint64_t start, uint64_t goal);

/* The end of the straight run of instructions that starts at the address. */
uint64_t prologue_end_of_run(struct code_window *code, uint64_t address);
