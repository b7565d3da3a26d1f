#include "harness/report/plain.h"

#include "analyzer/flame/markup.h"
#include "analyzer/output/printable.h"
#include "harness/report/change.h"
#include "harness/report/conclusion.h"
#include "harness/report/tables.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 100,
    COLUMN_GAP = 2,
    SHORTEST_NAME = 12,
};

/* Frees the paragraph. */
static void write_wrapped(char *paragraph, FILE *stream)
{
    struct text safe = {0};
    printable_add(&safe, paragraph);
    for (const char *rest = text_string(&safe); *rest; rest += strspn(rest, " ")) {
        size_t length = markup_fitting_words(rest, COLUMNS);
        fprintf(stream, "%.*s\n", (int)length, rest);
        rest += length;
    }
    text_release(&safe);
    free(paragraph);
}

static size_t room_for_names(const struct table *table)
{
    size_t used = 0;
    for (size_t column = 1; column < table->columns.count; column++) {
        size_t widest = 0;
        for (size_t i = column; i < table->cells.count; i += table->columns.count) {
            const char *text = table->cells.items[i].text;
            size_t width = markup_columns(text, strlen(text));
            widest = width > widest ? width : widest;
        }
        used += COLUMN_GAP + widest;
    }
    return used + SHORTEST_NAME < COLUMNS ? COLUMNS - used : SHORTEST_NAME;
}

/* Shortens the steps' names to fit, and releases the table. */
static void write_fitted(struct table *table, FILE *stream)
{
    size_t room = room_for_names(table);
    for (size_t i = 0; i < table->cells.count; i += table->columns.count) {
        struct text name = {0};
        printable_add(&name, table->cells.items[i].text);
        if (markup_columns(text_string(&name), name.length) > room) {
            text_truncate(&name, markup_fitting(name.bytes, room - 1));
            text_add_string(&name, "…");
        }
        string_replace(&table->cells.items[i].text, text_string(&name));
        text_release(&name);
    }
    fputc('\n', stream);
    table_write(table, FORMAT_TEXT, stream);
    table_release(table);
}

static void write_shares(const struct results *results, FILE *stream)
{
    if (results->symbols.list.count == 0 || steps_that_ran(results) == 0) {
        return;
    }
    struct table shares = {0};
    tables_shares(&shares, results);
    write_fitted(&shares, stream);
    const char *remark = tables_shares_remark(results);
    if (remark) {
        table_write_line(remark, FORMAT_TEXT, stream);
    }
}

void plain_write(const struct results *results, FILE *stream)
{
    struct sentences conclusion = conclusion_of(results);
    write_wrapped(sentences_join(&conclusion, " "), stream);
    sentences_release(&conclusion);

    struct table ladder = {0};
    tables_ladder(&ladder, results, false);
    write_fitted(&ladder, stream);
    if (steps_that_ran(results) > 1) {
        write_wrapped(tables_ladder_key(results), stream);
    }
    if (!results->complete) {
        return;
    }
    write_shares(results, stream);
    struct sentences omissions = tables_omissions(results);
    for (size_t i = 0; i < omissions.list.count; i++) {
        fputs(i == 0 ? "\n" : "", stream);
        table_write_line(omissions.list.items[i], FORMAT_TEXT, stream);
    }
    sentences_release(&omissions);
}
