/* Where an answer goes: its table or JSON to a stream, and the sentences around it either there or
 * to the caller, as the format allows. */
#pragma once

#include "analyzer/output/table.h"

struct printout {
    enum format format;
    FILE *stream;
    bool colour;
    /* Shows the user one line outside the stream, as on standard error. */
    void (*say)(const char *format, ...) PRINTF_LIKE(1);
};

/* A sentence that belongs with the results. CSV and JSON have no place for one, so with them it
 * goes to `say`. */
void printout_remark(const struct printout *out, const char *sentence, ...) PRINTF_LIKE(2);
/* To `say`, and into Markdown too. */
void printout_warn(const struct printout *out, const char *sentence);
