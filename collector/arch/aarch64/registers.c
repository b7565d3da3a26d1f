#include "collector/arch/aarch64/registers.h"

/* A signal handler returns with its stack pointer at a siginfo_t of 128 bytes. A ucontext_t
 * follows, whose general registers start at its byte 184. */
#define SIGNAL_SLOT(index) (128 + 184 + ARCH_WORD * (index))

/* DWARF, perf, libunwind and the signal frame all count x0 to x30, then sp, then pc. */
#define NUMBERED(n) .perf = (n), .libunwind = (n), .signal_offset = SIGNAL_SLOT(n)
#define X(n) [A64_X(n)] = {.dwarf = (n), NUMBERED(n)}

/* clang-format off */
const struct register_numbers A64_REGISTERS[A64_REGISTER_COUNT] = {
    X(0),  X(1),  X(2),  X(3),  X(4),  X(5),  X(6),  X(7),  X(8),  X(9),  X(10),
    X(11), X(12), X(13), X(14), X(15), X(16), X(17), X(18), X(19), X(20), X(21),
    X(22), X(23), X(24), X(25), X(26), X(27), X(28), X(29), X(30),
    [REGISTER_STACK] = {.dwarf = 31, NUMBERED(31)},
    [REGISTER_INSTRUCTION] = {.dwarf = 30, NUMBERED(32)},
};
/* clang-format on */
