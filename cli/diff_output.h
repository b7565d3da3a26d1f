/* What diff prints: the hosts' differences, the warnings, the table, and what its verdicts rest
 * on. */
#pragma once

#include "analyzer/diff/table.h"
#include "cli/columns.h"

struct diff {
    struct columns columns; /* before, then after */
    size_t before_count;
    struct comparison *comparison;
    struct diff_layout layout;
    enum format format;
};

void diff_print(const struct diff *diff);
