/* Removes the offset that tools print after a symbol. Each says whether there was one. */
#pragma once

#include "model/base/span.h"

/* Drops "+0x4b". */
static inline bool drop_hex_offset(struct span *symbol)
{
    struct span rest = *symbol;
    if (span_take_last(&rest, is_hex_digit).length == 0 || !span_drop_suffix(&rest, "+0x")) {
        return false;
    }
    *symbol = rest;
    return true;
}

/* Drops "+0x4b", or bpftrace's "+75". */
static inline bool drop_symbol_offset(struct span *symbol)
{
    struct span rest = *symbol;
    if (span_take_last(&rest, is_digit).length > 0 && span_drop_suffix(&rest, "+") &&
        rest.length > 0) {
        *symbol = rest;
        return true;
    }
    return drop_hex_offset(symbol);
}
