/* A report as a table. */
#pragma once

#include "analyzer/output/table.h"
#include "analyzer/report/report.h"

/* What the rows are, and so which columns they need. */
struct report_layout {
    const char *row_heading;  /* "Symbol" */
    const char *part_heading; /* of the rows' parts, or NULL */
    const char *within;       /* what `within_percent` is of, or NULL */
    bool has_self;
    bool has_direct;
    bool colour;
};

/* The report must be of event columns. One profile gets all of its figures, and several get their
 * shares side by side. CSV has every figure of every profile. */
void report_write_table(const struct report *report, const struct report_layout *layout,
                        enum format format, FILE *stream);
