/* 64-bit Arm, little-endian. */
#pragma once

#include "collector/arch/arch.h"

extern const struct arch ARCH_AARCH64;
