/* How much of one event there is in a row, a stack or a whole profile. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct value {
    uint64_t samples;
    uint64_t weight; /* in the event's unit */
};

static inline void value_add(struct value *sum, struct value more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
}

static inline bool value_is_zero(struct value value)
{
    return value.samples == 0 && value.weight == 0;
}
