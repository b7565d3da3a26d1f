/* Rules for Go, whose goroutines each have a stack, and whose runtime works on yet another. */
#pragma once

#include "collector/arch/arch.h"

/* False outside Go's functions. */
bool go_rule_find(const struct arch *arch, const struct go_table *table, struct code_window *code,
                  uint64_t address, bool at_call, struct rule *rule);

/* The start of the function in whose source the closure at this address is written, or 0. */
uint64_t go_closure_parent(const struct go_table *table, uint64_t address);
