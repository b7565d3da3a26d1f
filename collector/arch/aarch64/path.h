/* Runs aarch64 instructions on symbols: each value is told in terms of the registers, and the words
 * of the stack, at the place where the path began. */
#pragma once

#include "collector/arch/aarch64/instruction.h"

struct a64_path {
    uint64_t address; /* of the next instruction */
    /* By our number. A base of REGISTER_NONE says that nothing is known. */
    struct value_location values[A64_REGISTER_COUNT];
    /* The path's first store to the stack of each register that a function has to save. */
    struct {
        struct value_location slot;
        struct value_location value;
    } saves[CALL_REGISTER_LIMIT];
};

/* `after_call` leaves unknown what a call may change. */
void a64_path_begin(struct a64_path *path, uint64_t address, bool after_call);
/* Goes on to the next instruction, whether or not this one jumps. */
void a64_path_execute(struct a64_path *path, struct a64_instruction instruction);

/* Whether the value is a sum of that register's first value and a constant. */
static inline bool a64_counts_from(struct value_location value, uint8_t number)
{
    return value.base == number && !value.loaded;
}

static inline bool a64_is_first_value(struct value_location value, uint8_t number)
{
    return a64_counts_from(value, number) && value.offset == 0;
}

static inline bool a64_points_at_stack(struct value_location value)
{
    return a64_counts_from(value, REGISTER_STACK) || a64_counts_from(value, REGISTER_FRAME);
}
