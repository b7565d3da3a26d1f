/* The sentences under a report's table. */
#pragma once

#include "analyzer/output/input_set.h"
#include "analyzer/report/report.h"

struct remarks {
    const struct report *report;
    const struct input_set *inputs;
    const struct printout *out;
    const char *subject; /* the function that the rows are about, or NULL */
    const char *rows;    /* what they then are: "callers" */
    bool tells_left_out; /* says how many rows --top 0 would add */
};

void report_remarks_write(const struct remarks *remarks);
