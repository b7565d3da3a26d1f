/* Reads the aarch64 code that only passes a call on: the PLT's stubs, and lone jumps. */
#pragma once

#include "collector/arch/arch.h"

/* As in struct arch. */
bool a64_read_plt_stub(struct bytes section, uint64_t base, uint64_t offset, struct plt_stub *stub);
bool a64_is_jump_to(struct bytes code, uint64_t distance);
