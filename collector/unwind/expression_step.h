/* Steps over a frame whose DWARF rule no compact rule can say, by working its expressions out. */
#pragma once

#include "collector/unwind/step.h"

#include <elfutils/libdw.h>

/* `address` is the module's own, and inside the frame's instruction. */
struct unwind_step expression_step(const struct arch *arch, Dwarf_CFI *table, uint64_t address,
                                   const struct stack_copy *stack, const struct walk *walk,
                                   struct walk *caller);
