#include "analyzer/output/table.h"

#include "analyzer/output/printable.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_PADDING = 72 /* one longer cell does not push every other row across the screen */
};

__attribute__((format(printf, 2, 0))) static void add_cell(struct table *table, const char *format,
                                                           va_list values)
{
    ARRAY_PUSH(table->cells, {.text = string_format_list(format, values)});
}

void table_column(struct table *table, enum alignment alignment, const char *format, ...)
{
    ARRAY_PUSH(table->columns, alignment);
    va_list values;
    va_start(values, format);
    add_cell(table, format, values);
    va_end(values);
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_cell(table, format, values);
    va_end(values);
}

void table_real(struct table *table, double number)
{
    if (isfinite(number)) {
        table_cell(table, fabs(number) < 1e5 ? "%.6g" : "%.0f", number);
    } else {
        table_cell(table, "n/a");
    }
}

void table_link(struct table *table, const char *path)
{
    struct text link = {0};
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++) {
        bool plain = isalnum(*byte) || strchr("/._-", *byte);
        text_add_format(&link, plain ? "%c" : "%%%02X", *byte);
    }
    table->cells.items[table->cells.count - 1].link = link.bytes;
}

void table_style_row(struct table *table, enum table_style style, bool after_gap)
{
    size_t last = table->cells.count - 1;
    struct table_cell *first = &table->cells.items[last - last % table->columns.count];
    first->style = style;
    first->after_gap = after_gap;
}

void table_release(struct table *table)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        free(table->cells.items[i].text);
        free(table->cells.items[i].link);
    }
    free(table->cells.items);
    free(table->columns.items);
    *table = (struct table){0};
}

/* Escapes only what could be markup, so that the source of a table stays readable. */
static bool is_markup(const char *at)
{
    unsigned char next = (unsigned char)at[1];
    if (*at == '_') {
        return !isalnum((unsigned char)at[strspn(at, "_")]); /* could end an emphasis */
    }
    if (*at == '<') {
        return !isdigit(next);
    }
    return strchr("\\|`*[]&~$", *at) != NULL;
}

static void add_markdown(struct text *text, const char *printable)
{
    for (const char *at = printable; *at; at++) {
        if (!is_markup(at)) {
            text_add_char(text, *at);
        } else if (*at == '<') {
            text_add_string(text, "&lt;");
        } else {
            text_add_format(text, "\\%c", *at);
        }
    }
}

static bool is_formula(const char *string)
{
    string += strspn(string, " ");
    if (!*string || !strchr("=+-@", *string)) {
        return false;
    }
    char *end = NULL;
    strtod(string, &end);
    return !isdigit((unsigned char)string[1]) || *end != '\0';
}

static void add_csv(struct text *text, const char *printable)
{
    bool quoted = strpbrk(printable, "\",;") != NULL;
    text_add_string(text, quoted ? "\"" : "");
    text_add_string(text, is_formula(printable) ? "'" : "");
    for (const char *at = printable; *at; at++) {
        text_add(text, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    }
    text_add_string(text, quoted ? "\"" : "");
}

static struct text render_cell(const char *string, const char *link, enum format format)
{
    struct text printable = {0};
    printable_add(&printable, string);
    if (format == FORMAT_TEXT) {
        return printable;
    }
    struct text cell = {0};
    if (format == FORMAT_CSV) {
        add_csv(&cell, text_string(&printable));
    } else {
        text_add_string(&cell, link ? "[" : "");
        add_markdown(&cell, text_string(&printable));
        if (link) {
            text_add_format(&cell, "](%s)", link);
        }
    }
    text_release(&printable);
    return cell;
}

static size_t count_characters(const struct text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++) {
        count += (text->bytes[i] & 0xc0) != 0x80;
    }
    return count;
}

static void write_text_line(const struct table *table, size_t first, const char *line, FILE *stream)
{
    static const char *const codes[] = {[STYLE_HEADING] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_WARM] = "38;5;166",
                                        [STYLE_COOL] = "38;5;32"};
    enum table_style style = first == 0 ? STYLE_HEADING : table->cells.items[first].style;
    fputs(table->cells.items[first].after_gap ? "\n" : "", stream);
    if (table->colour && style != STYLE_PLAIN) {
        fprintf(stream, "\033[%sm%s\033[0m\n", codes[style], line);
    } else {
        fprintf(stream, "%s\n", line);
    }
}

static struct text join_row(const struct table *table, const struct text *cells,
                            const size_t *widths, enum format format)
{
    static const char *const separators[] = {
        [FORMAT_TEXT] = "  ", [FORMAT_MARKDOWN] = " | ", [FORMAT_CSV] = ","};
    struct text line = {0};
    text_add_string(&line, format == FORMAT_MARKDOWN ? "| " : "");
    for (size_t i = 0; i < table->columns.count; i++) {
        size_t width = count_characters(&cells[i]);
        int padding = format != FORMAT_CSV && widths[i] > width ? (int)(widths[i] - width) : 0;
        int before = table->columns.items[i] == ALIGN_RIGHT ? padding : 0;
        text_add_format(&line, "%s%*s%s%*s", i > 0 ? separators[format] : "", before, "",
                        text_string(&cells[i]), padding - before, "");
    }
    text_add_string(&line, format == FORMAT_MARKDOWN ? " |" : "");
    while (format == FORMAT_TEXT && line.length > 0 && line.bytes[line.length - 1] == ' ') {
        text_truncate(&line, line.length - 1);
    }
    return line;
}

static void write_markdown_rule(const struct table *table, const size_t *widths, FILE *stream)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        fputs("|---", stream);
        for (size_t j = 2; j < widths[i]; j++) {
            fputc('-', stream);
        }
        fputc(table->columns.items[i] == ALIGN_RIGHT ? ':' : '-', stream);
    }
    fputs("|\n", stream);
}

void table_write(const struct table *table, enum format format, FILE *stream)
{
    size_t columns = table->columns.count;
    if (columns == 0) {
        return;
    }
    /* A last row that is short ends in empty cells. */
    struct text *cells = memory_new(table->cells.count + columns, sizeof *cells);
    size_t *widths = memory_new(columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        cells[i] = render_cell(table->cells.items[i].text, table->cells.items[i].link, format);
        size_t width = count_characters(&cells[i]);
        if (width > widths[i % columns] && width <= WIDEST_PADDING) {
            widths[i % columns] = width;
        }
    }
    for (size_t first = 0; first < table->cells.count; first += columns) {
        struct text line = join_row(table, cells + first, widths, format);
        if (format == FORMAT_TEXT) {
            write_text_line(table, first, text_string(&line), stream);
        } else {
            fprintf(stream, "%s\n", text_string(&line));
        }
        text_release(&line);
        if (first == 0 && format == FORMAT_MARKDOWN) {
            write_markdown_rule(table, widths, stream);
        }
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        text_release(&cells[i]);
    }
    free(cells);
    free(widths);
}

void table_write_line(const char *line, enum format format, FILE *stream)
{
    struct text safe = render_cell(line, NULL, format);
    bool opens_block = format == FORMAT_MARKDOWN && *line && strchr("#>+-", *line);
    fprintf(stream, "%s%s\n%s", opens_block ? "\\" : "", text_string(&safe),
            format == FORMAT_MARKDOWN ? "\n" : "");
    text_release(&safe);
}
