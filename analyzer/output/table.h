/* A table whose cells stay text, whatever bytes they hold: they cannot control a terminal, break a
 * Markdown table or become a spreadsheet's formula. */
#pragma once

#include "model/base/memory.h"
#include "model/base/text.h"

#include <stdio.h>

/* In the order of FORMAT_CHOICES, which is the value of a --format flag. */
enum format {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_CSV,
    FORMAT_JSON, /* not a table's: see json.h */
};

#define FORMAT_CHOICES "text|markdown|csv|json"

enum alignment {
    ALIGN_LEFT,
    ALIGN_RIGHT
};

/* Orange and blue, which colour-blind readers tell apart, and only ever beside words. */
enum table_style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_WARM,
    STYLE_COOL,
};

struct table_cell {
    char *text;
    char *link; /* or NULL */
    /* Of a row's first cell, for the row. */
    enum table_style style;
    bool after_gap;
};

/* All zeros is empty. Add every column, then the cells, row by row. */
struct table {
    ARRAY(enum alignment) columns;
    ARRAY(struct table_cell) cells; /* the headings are the first row */
    bool colour;                    /* text is for a terminal that shows styles */
};

void table_column(struct table *table, enum alignment alignment, const char *format, ...)
    PRINTF_LIKE(3);
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* A number for programs to read: at least six significant digits, or "n/a". */
void table_real(struct table *table, double number);
/* In Markdown, makes the last cell a link to this relative path. */
void table_link(struct table *table, const char *path);
/* In text, styles the row of the last cell, and sets it off by an empty line if `after_gap`. */
void table_style_row(struct table *table, enum table_style style, bool after_gap);

void table_write(const struct table *table, enum format format, FILE *stream);
void table_release(struct table *table);

/* Writes a line that goes with a table, as safely as a cell. In Markdown it is a paragraph. */
void table_write_line(const char *line, enum format format, FILE *stream);
