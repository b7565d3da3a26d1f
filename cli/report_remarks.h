/* The sentences under a report's table. */
#pragma once

#include "analyzer/report/report.h"
#include "cli/columns.h"

struct remarks {
    const struct report *report;
    const struct columns *columns;
    enum format format;
    const char *subject; /* the function that the rows are about, or NULL */
    const char *rows;    /* what they then are: "callers" */
    bool tells_left_out;
};

void report_remarks_print(const struct remarks *remarks);
