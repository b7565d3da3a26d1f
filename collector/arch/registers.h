/* A thread's registers, numbered so that unwinding reads the same for every processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The first three numbers mean the same everywhere. A processor gives the next ones to the other
 * registers that survive a call, and the last ones to the rest. */
enum {
    REGISTER_INSTRUCTION,
    REGISTER_STACK,
    REGISTER_FRAME,
    CALL_REGISTER_LIMIT = 14, /* the registers that a caller can know are numbered below this */
    REGISTER_LIMIT = 33,
    REGISTER_NONE = REGISTER_LIMIT,
};

enum {
    ARCH_WORD = 8 /* bytes; only 64-bit code is unwound */
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

struct registers {
    uint64_t known; /* a REGISTER_BIT for each value that is valid */
    uint64_t values[REGISTER_LIMIT];
};

static inline bool register_is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

/* Copies only those below CALL_REGISTER_LIMIT, which is all that a step to a caller needs. */
static inline void registers_copy_for_call(struct registers *to, const struct registers *from)
{
    to->known = from->known & (REGISTER_BIT(CALL_REGISTER_LIMIT) - 1);
    memcpy(to->values, from->values, CALL_REGISTER_LIMIT * sizeof *to->values);
}
