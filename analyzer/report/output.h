/* A report's whole answer: chooses the rows that were asked for, and writes them as a table or as
 * JSON, with the trust lines and remarks. */
#pragma once

#include "analyzer/output/input_set.h"

enum report_view {
    VIEW_SYMBOLS, /* the hottest functions, or the inputs' queries, whole or divided by `part` */
    VIEW_CALLERS,
    VIEW_CALLEES,
    VIEW_LINES,
    VIEW_SOFTIRQ,
};

enum {
    REPORT_DEFAULT = -1
};

/* `part`, `order` and `top` may each be REPORT_DEFAULT. */
struct report_request {
    enum report_view view;
    const char *subject; /* the function whose callers, callees or lines are shown; else NULL */
    int part;            /* an enum report_part */
    int order;           /* an enum report_order */
    bool one_event;      /* only the counted event of each input gets a column */
    long top;            /* the most rows; 0 for all */
};

/* Writes nothing if it fails. */
bool report_write(const struct report_request *request, const struct input_set *inputs,
                  const struct printout *out, struct error *err);
