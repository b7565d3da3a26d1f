#include "collector/arch/x86_64/x86_64.h"

const struct arch ARCH_X86_64 = {.name = "x86_64"};
