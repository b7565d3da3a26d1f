#include "collector/runtime/v8/positions.h"

enum {
    CHARACTER_BITS = 30,
    INLINING_BITS = 16,
    PREFIX_COUNT = 4, /* Wide and ExtraWide, and the same two for the debugger */
};

bool v8_take_number(struct bytes *table, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && table->size > 0; shift += 7) {
        uint8_t byte = *table->start;
        *table = bytes_from(*table, 1);
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

struct v8_position v8_position_of(uint64_t packed)
{
    /* The lowest bit marks a place in V8's own source. Both numbers are stored plus one. */
    int32_t character = (int32_t)(packed >> 1 & ((1U << CHARACTER_BITS) - 1));
    int32_t inlining = (int32_t)(packed >> (1 + CHARACTER_BITS) & ((1U << INLINING_BITS) - 1));
    return (struct v8_position){packed & 1 ? V8_NOWHERE : character - 1, inlining - 1, 0};
}

struct v8_position v8_position_find(const struct v8_layout *layout, struct bytes table,
                                    int64_t offset)
{
    /* Each entry is a difference from the last. Offsets start at -1, the function's entry. */
    struct v8_position found = {table.size > 0 ? V8_AT_ENTRY : V8_NOWHERE, V8_NOWHERE, 0};
    int64_t next = -1;
    uint64_t packed = 0;
    for (uint64_t code, source; v8_take_number(&table, &code) && v8_take_number(&table, &source);) {
        next += (uint32_t)code >> layout->version.position_flag_bits;
        if (next > offset) {
            break;
        }
        packed += source >> 1 ^ -(source & 1);
        found = v8_position_of(packed);
        found.offset = next;
    }
    return found;
}

/* With its prefix, if it has one; 0 if it is no bytecode. */
static size_t bytecode_size(const struct v8_layout *layout, struct bytes bytecode)
{
    size_t prefix = bytecode.size > 0 && bytecode.start[0] < PREFIX_COUNT;
    if (bytecode.size <= prefix || bytecode.start[prefix] >= layout->bytecode_count) {
        return 0;
    }
    size_t width = prefix ? 1U + bytecode.start[0] % 2 : 0;
    return prefix + layout->bytecode_sizes[width * layout->bytecode_count + bytecode.start[prefix]];
}

bool v8_baseline_bytecode(const struct v8_layout *layout, struct bytes table, struct bytes bytecode,
                          uint64_t code_offset, int64_t *bytecode_offset)
{
    /* The table has the length of the prologue, and then of the code for each bytecode. */
    uint64_t next = 0;
    *bytecode_offset = V8_NOWHERE;
    for (uint64_t length; v8_take_number(&table, &length);) {
        if (code_offset < length) {
            return true;
        }
        code_offset -= length;
        size_t size = bytecode_size(layout, bytes_from(bytecode, next));
        if (size == 0) {
            break;
        }
        *bytecode_offset = (int64_t)next;
        next += size;
    }
    return false;
}
