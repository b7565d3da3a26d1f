/* The x86-64 processor, under the System V ABI. */
#pragma once

#include "collector/arch/arch.h"

extern const struct arch ARCH_X86_64;
