#include "collector/runtime/python/line_table.h"

enum {
    NO_LINE_3_10 = -128,

    /* The forms of an entry since 3.11. Those below ONE_LINE stay on the line. */
    ONE_LINE = 10, /* this and the next two move on by 0, 1 and 2 lines */
    NO_COLUMNS = 13,
    LONG_FORM = 14,
    NO_LOCATION = 15,
    STARTS_ENTRY = 0x80,
};

static uint32_t valid_line(int64_t line)
{
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Pairs of bytes: how many bytes of bytecode, and by how much their line differs from the last. */
uint32_t python_line_3_10(struct bytes table, int32_t first_line, int32_t instruction)
{
    int64_t line = first_line;
    int64_t left = 2 * (int64_t)instruction;
    if (instruction < 0) {
        return valid_line(line); /* the frame has not started */
    }
    for (size_t at = 0; at + 1 < table.size; at += 2) {
        int change = table.start[at + 1] - (table.start[at + 1] > INT8_MAX ? 256 : 0);
        line += change == NO_LINE_3_10 ? 0 : change;
        left -= table.start[at];
        if (left < 0) {
            return change == NO_LINE_3_10 ? 0 : valid_line(line);
        }
    }
    return 0;
}

/* Six bits in each byte, lowest first, and the sign in the lowest bit of all. */
static int64_t signed_number(struct bytes table, size_t at)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; at < table.size && shift < 36; shift += 6) {
        bits |= (uint64_t)(table.start[at] & 0x3f) << shift;
        if (!(table.start[at++] & 0x40)) {
            break;
        }
    }
    return bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
}

/* An entry's first byte has its form, and how many code units it covers. */
uint32_t python_line_since_3_11(struct bytes table, int32_t first_line, int32_t instruction)
{
    int64_t line = first_line;
    int64_t left = instruction;
    for (size_t at = 0; at < table.size; at++) {
        if (!(table.start[at] & STARTS_ENTRY)) {
            continue;
        }
        int form = table.start[at] >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM) {
            line += signed_number(table, at + 1);
        } else if (form >= ONE_LINE && form != NO_LOCATION) {
            line += form - ONE_LINE;
        }
        left -= (table.start[at] & 7) + 1;
        if (left < 0) {
            return form == NO_LOCATION ? 0 : valid_line(line);
        }
    }
    return 0;
}
