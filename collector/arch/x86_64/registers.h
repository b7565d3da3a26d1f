/* The registers of x86-64. rip, rsp and rbp have the numbers that all processors share. */
#pragma once

#include "collector/arch/arch.h"

enum {
    X86_RBX = REGISTER_FRAME + 1,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_RAX,
    X86_RDX,
    X86_RCX,
    X86_RSI,
    X86_RDI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_REGISTER_COUNT,
};

enum {
    X86_PRESERVED = (1 << (X86_R15 + 1)) - (1 << REGISTER_FRAME) /* rbp, rbx, r12 to r15 */
};

extern const struct register_numbers X86_REGISTERS[X86_REGISTER_COUNT];
