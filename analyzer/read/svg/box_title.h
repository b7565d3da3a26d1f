/* The title of a flame graph's box: "main (1,234 samples, 5.67%)". */
#pragma once

#include "model/base/span.h"

struct box_title {
    struct span name;
    uint64_t count; /* UINT64_MAX where it does not fit */
    struct span unit;
    bool differential; /* it ends like "5.67%; +1.20%)" */
};

/* Without a count it fails, and the name is the whole title. */
bool box_title_parse(struct box_title *title, struct span text);
