#include "collector/arch/x86_64/registers.h"

/* A signal handler returns with its stack pointer at a ucontext_t, whose general registers start
 * at byte 40. */
#define SIGNAL_SLOT(index) (40 + ARCH_WORD * (index))

/* The numbers are those of the System V ABI, <asm/perf_regs.h>, <libunwind-x86_64.h> and
 * <sys/ucontext.h>. */
const struct register_numbers X86_REGISTERS[X86_REGISTER_COUNT] = {
    [REGISTER_INSTRUCTION] = {.dwarf = 16, .perf = 8, .libunwind = 16, SIGNAL_SLOT(16)},
    [REGISTER_STACK] = {.dwarf = 7, .perf = 7, .libunwind = 7, SIGNAL_SLOT(15)},
    [REGISTER_FRAME] = {.dwarf = 6, .perf = 6, .libunwind = 6, SIGNAL_SLOT(10)},
    [X86_RBX] = {.dwarf = 3, .perf = 1, .libunwind = 3, SIGNAL_SLOT(11)},
    [X86_R12] = {.dwarf = 12, .perf = 20, .libunwind = 12, SIGNAL_SLOT(4)},
    [X86_R13] = {.dwarf = 13, .perf = 21, .libunwind = 13, SIGNAL_SLOT(5)},
    [X86_R14] = {.dwarf = 14, .perf = 22, .libunwind = 14, SIGNAL_SLOT(6)},
    [X86_R15] = {.dwarf = 15, .perf = 23, .libunwind = 15, SIGNAL_SLOT(7)},
    [X86_RAX] = {.dwarf = 0, .perf = 0, .libunwind = 0, SIGNAL_SLOT(13)},
    [X86_RDX] = {.dwarf = 1, .perf = 3, .libunwind = 1, SIGNAL_SLOT(12)},
    [X86_RCX] = {.dwarf = 2, .perf = 2, .libunwind = 2, SIGNAL_SLOT(14)},
    [X86_RSI] = {.dwarf = 4, .perf = 4, .libunwind = 4, SIGNAL_SLOT(9)},
    [X86_RDI] = {.dwarf = 5, .perf = 5, .libunwind = 5, SIGNAL_SLOT(8)},
    [X86_R8] = {.dwarf = 8, .perf = 16, .libunwind = 8, SIGNAL_SLOT(0)},
    [X86_R9] = {.dwarf = 9, .perf = 17, .libunwind = 9, SIGNAL_SLOT(1)},
    [X86_R10] = {.dwarf = 10, .perf = 18, .libunwind = 10, SIGNAL_SLOT(2)},
    [X86_R11] = {.dwarf = 11, .perf = 19, .libunwind = 11, SIGNAL_SLOT(3)},
};
