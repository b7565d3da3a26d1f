/* Decodes the tables that lead from an offset in code to a place in the source. */
#pragma once

#include "collector/elf/bytes.h"
#include "collector/runtime/v8/layout.h"

enum {
    V8_NOWHERE = -1,
    V8_AT_ENTRY = -2, /* before the first place that the table has */
};

struct v8_position {
    int32_t character; /* counted from the start of the script; or one of those two */
    int32_t inlining;  /* which inlined call it is in, or V8_NOWHERE for none */
    int64_t offset;    /* in the code, from which on a table gives it */
};

/* Takes a number of seven bits to a byte, the lowest first, off the table. */
bool v8_take_number(struct bytes *table, uint64_t *number);

/* As V8 packs one into a word. */
struct v8_position v8_position_of(uint64_t packed);

/* The last entry at or before `offset`, in the table of a function's bytecode or optimised code. */
struct v8_position v8_position_find(const struct v8_layout *layout, struct bytes table,
                                    int64_t offset);

/* The offset of the bytecode that baseline code was compiled from. V8_NOWHERE in the prologue, as
 * in a position table. False if it cannot be told. */
bool v8_baseline_bytecode(const struct v8_layout *layout, struct bytes table, struct bytes bytecode,
                          uint64_t code_offset, int64_t *bytecode_offset);
