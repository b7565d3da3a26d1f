#include "analyzer/output/printout.h"

#include <stdarg.h>
#include <stdlib.h>

void printout_remark(const struct printout *out, const char *sentence, ...)
{
    va_list values;
    va_start(values, sentence);
    char *line = string_format_list(sentence, values);
    va_end(values);
    if (out->format == FORMAT_TEXT || out->format == FORMAT_MARKDOWN) {
        table_write_line(line, out->format, out->stream);
    } else {
        out->say("%s", line);
    }
    free(line);
}

void printout_warn(const struct printout *out, const char *sentence)
{
    fflush(out->stream);
    out->say("Warning: %s", sentence);
    if (out->format == FORMAT_MARKDOWN) {
        printout_remark(out, "Warning: %s", sentence);
    }
}
