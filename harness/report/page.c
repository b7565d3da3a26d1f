#include "harness/report/page.h"

#include "analyzer/flame/markup.h"
#include "harness/plan/ladder.h"
#include "harness/report/chart.h"
#include "harness/report/tables.h"
#include "harness/results/warnings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .rodata\n"
        "experiment_page_style:\n"
        ".incbin \"harness/report/page.css\"\n"
        ".byte 0\n"
        ".popsection");
extern const char experiment_page_style[] __attribute__((visibility("hidden")));

static void write_element(const char *tag, const char *content, FILE *stream)
{
    fprintf(stream, "<%s>", tag);
    markup_write(content, stream);
    fprintf(stream, "</%s>\n", tag);
}

/* Writes a cell's attributes. `row` points to the first cell of its row. */
typedef void decorator(const struct table_cell *row, size_t column, FILE *stream);

/* A significant change is coloured by whether it is for the better, and any other is faint. */
static void mark_changes(const struct table_cell *row, size_t column, FILE *stream)
{
    const size_t gain = 2;
    const size_t cpu_change = 5;
    if (column == gain || column == cpu_change) {
        bool is_better = row[column].text[0] == (column == gain ? '+' : '-');
        bool is_significant = strcmp(row[column + 1].text, "yes") == 0;
        fprintf(stream, " data-change=\"%s\"",
                is_significant ? (is_better ? "better" : "worse") : "noise");
    }
}

/* By the square root, so that a share of one percent can be told from none. */
static void shade_shares(const struct table_cell *row, size_t column, FILE *stream)
{
    double share = strtod(row[column].text, NULL);
    if (share > 0) {
        fprintf(stream, " style=\"--heat:%.2f\"", 0.75 * sqrt(share / 100));
    }
}

static void write_row(const struct table *table, const struct table_cell *row, decorator *decorate,
                      FILE *stream)
{
    bool is_heading = row == table->cells.items;
    fputs("<tr>", stream);
    for (size_t column = 0; column < table->columns.count; column++) {
        const char *tag = is_heading || column == 0 ? "th" : "td";
        fprintf(stream, "<%s%s", tag,
                table->columns.items[column] == ALIGN_RIGHT ? " class=\"number\"" : "");
        if (decorate && column > 0) {
            decorate(row, column, stream);
        }
        fputc('>', stream);
        if (row[column].link) {
            fputs("<a href=\"", stream);
            markup_write(row[column].link, stream);
            fputs("\">", stream);
        }
        markup_write(row[column].text, stream);
        fprintf(stream, "%s</%s>", row[column].link ? "</a>" : "", tag);
    }
    fputs("</tr>\n", stream);
}

/* For a step that did not run: the verdict, and as much of the reason as fits the row. */
static void write_absence(const struct table *table, const struct table_cell *row,
                          const struct step_result *result, FILE *stream)
{
    char *reason = step_result_reason(result);
    reason[strcspn(reason, "\n")] = '\0';
    char *command = strstr(reason, BY_HAND);
    if (command) {
        *command = '\0';
    }
    fputs("<tr class=\"absent\">", stream);
    write_element("th", row[0].text, stream);
    fprintf(stream, "<td class=\"number\"><a href=\"#omissions\">%s</a></td><td colspan=\"%zu\">",
            row[1].text, table->columns.count - 2);
    markup_write(reason, stream);
    fputs("</td></tr>\n", stream);
    free(reason);
}

/* Releases the table. `steps` are those of its rows, if some may not have run; otherwise NULL. */
static void write_table(struct table *table, const struct step_result *steps, decorator *decorate,
                        FILE *stream)
{
    fputs("<div class=\"table\"><table>\n<thead>", stream);
    write_row(table, table->cells.items, NULL, stream);
    fputs("</thead><tbody>\n", stream);
    for (size_t i = 0; (i + 1) * table->columns.count < table->cells.count; i++) {
        const struct table_cell *row = &table->cells.items[(i + 1) * table->columns.count];
        if (steps && !step_result_ran(&steps[i])) {
            write_absence(table, row, &steps[i], stream);
        } else {
            write_row(table, row, decorate, stream);
        }
    }
    fputs("</tbody></table></div>\n", stream);
    table_release(table);
}

/* Releases the sentences. */
static void write_list(const char *kind, const char *heading, struct sentences sentences,
                       FILE *stream)
{
    if (sentences.list.count > 0) {
        fprintf(stream, "<section id=\"%s\"><h2>%s</h2><ul>\n", kind, heading);
    }
    for (size_t i = 0; i < sentences.list.count; i++) {
        char *sentence = sentences.list.items[i];
        char *command = strstr(sentence, BY_HAND);
        fputs("<li>", stream);
        if (command) {
            command += strlen(BY_HAND);
            command[-1] = '\0';
        }
        markup_write(sentence, stream);
        if (command) {
            fputc(' ', stream);
            write_element("code", command, stream);
        }
        fputs("</li>\n", stream);
    }
    fputs(sentences.list.count > 0 ? "</ul></section>\n" : "", stream);
    sentences_release(&sentences);
}

static void write_head(const struct results *results, FILE *stream)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          stream);
    write_element("title", results->title, stream);
    fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n", experiment_page_style);
    write_element("h1", results->title, stream);
    char *conditions = tables_conditions(results);
    write_element("p", conditions, stream);
    free(conditions);
}

void page_write(const struct results *results, FILE *stream)
{
    write_head(results, stream);
    struct table ladder = {0};
    tables_ladder(&ladder, results, true);
    fputs("<section id=\"ladder\">\n", stream);
    write_table(&ladder, results->steps.items, mark_changes, stream);
    write_element("p", ladder_explanation, stream);
    fputs("</section>\n", stream);
    write_list("warnings", "Warnings", warnings_of(results), stream);

    fputs("<section class=\"charts\">\n", stream);
    chart_write(results, FIGURE_RATE, "Requests a second (more is better)", stream);
    chart_write(results, FIGURE_CPU, "CPU µs for each request (less is better)", stream);
    fputs("</section>\n<p>A bar is the median, a dot is a run, and a line is the 95% interval."
          "</p>\n",
          stream);

    for (const struct report_part *part = report_parts; part->heading; part++) {
        struct table table = {0};
        part->fill(&table, results);
        fputs("<section>\n", stream);
        write_element("h2", part->heading, stream);
        write_element("p", part->explanation, stream);
        write_table(&table, NULL, part->fill == tables_shares ? shade_shares : NULL, stream);
        fputs("</section>\n", stream);
    }
    write_list("omissions", "Left out", tables_omissions(results), stream);
    fputs("<footer>Flamerig " FLAMERIG_VERSION " · <a href=\"results.json\">results.json</a> · "
          "<a href=\"report.md\">report.md</a></footer>\n</body>\n</html>\n",
          stream);
}
