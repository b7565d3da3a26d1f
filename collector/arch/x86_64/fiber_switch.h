/* Rules for Boost.Context's jump_fcontext, which has no unwind table. */
#pragma once

#include "collector/arch/arch.h"

/* RULE_NONE if the address is not in that function. Once it has switched stacks, its caller is the
 * fiber that it resumes. */
struct rule x86_fiber_switch_rule(struct code_window *code, uint64_t address);
