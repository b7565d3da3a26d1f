/* The registers of aarch64. pc, sp and x29 have the numbers that all processors share. */
#pragma once

#include "collector/arch/arch.h"

enum {
    A64_X19 = REGISTER_FRAME + 1,
    A64_X28 = A64_X19 + 9,
    A64_LINK, /* x30 */
    A64_X0,
    A64_X16 = A64_X0 + 16,
    A64_X17,
    A64_X18,
    A64_REGISTER_COUNT,
};

enum {
    A64_PRESERVED = (1 << (A64_X28 + 1)) - (1 << REGISTER_FRAME) /* x19 to x29 */
};

/* Our number for xN. */
#define A64_X(n)                                                                                   \
    ((n) <= 18   ? A64_X0 + (n)                                                                    \
     : (n) <= 28 ? A64_X19 + ((n)-19)                                                              \
     : (n) == 29 ? REGISTER_FRAME                                                                  \
                 : A64_LINK)

extern const struct register_numbers A64_REGISTERS[A64_REGISTER_COUNT];
