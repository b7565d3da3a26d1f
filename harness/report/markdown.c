#include "harness/report/markdown.h"

#include "harness/report/conclusion.h"
#include "harness/report/tables.h"
#include "harness/results/warnings.h"

#include <stdlib.h>

/* Releases the sentences. */
static void write_list(const char *heading, struct sentences sentences, FILE *stream)
{
    if (sentences.list.count > 0) {
        fprintf(stream, "## %s\n\n", heading);
    }
    for (size_t i = 0; i < sentences.list.count; i++) {
        table_write_line(sentences.list.items[i], FORMAT_MARKDOWN, stream);
    }
    sentences_release(&sentences);
}

/* Releases the table. */
static void write_table(struct table *table, const char *explanation, FILE *stream)
{
    table_write(table, FORMAT_MARKDOWN, stream);
    table_release(table);
    fputc('\n', stream);
    table_write_line(explanation, FORMAT_MARKDOWN, stream);
}

void markdown_write(const struct results *results, FILE *stream)
{
    fputs("# ", stream);
    table_write_line(results->title, FORMAT_MARKDOWN, stream);
    struct sentences conclusion = conclusion_of(results);
    char *paragraph = sentences_join(&conclusion, " ");
    table_write_line(paragraph, FORMAT_MARKDOWN, stream);
    free(paragraph);
    sentences_release(&conclusion);
    char *conditions = tables_conditions(results);
    table_write_line(conditions, FORMAT_MARKDOWN, stream);
    free(conditions);

    struct table ladder = {0};
    tables_ladder(&ladder, results, true);
    char *key = tables_ladder_key(results);
    write_table(&ladder, key, stream);
    free(key);
    write_list("Warnings", warnings_of(results), stream);
    write_list("Left out", tables_omissions(results), stream);
    for (const struct report_part *part = report_parts; part->heading; part++) {
        struct table table = {0};
        if (!report_part_fill(part, &table, results)) {
            continue;
        }
        fprintf(stream, "## %s\n\n", part->heading);
        write_table(&table, part->explanation, stream);
        if (part->remark && part->remark(results)) {
            table_write_line(part->remark(results), FORMAT_MARKDOWN, stream);
        }
    }
}
