#include "harness/report/page.h"

#include "analyzer/flame/markup.h"
#include "harness/plan/ladder.h"
#include "harness/report/chart.h"
#include "harness/report/conclusion.h"
#include "harness/report/tables.h"
#include "harness/report/timeline_chart.h"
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

static const char *const CHANGE_CLASSES[] = {
    [STYLE_FAINT] = "noise", [STYLE_COOL] = "better", [STYLE_WARM] = "worse"};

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
        bool is_change = column > 0 && row[column].style != STYLE_PLAIN;
        if (is_change) {
            fprintf(stream, " data-change=\"%s\"", CHANGE_CLASSES[row[column].style]);
        }
        fputc('>', stream);
        if (row[column].link) {
            fputs("<a href=\"", stream);
            markup_write(row[column].link, stream);
            fputs("\">", stream);
        }
        if (is_change) {
            chart_write_marked_change(row[column].text, stream);
        } else {
            markup_write(row[column].text, stream);
        }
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
    struct sentences conclusion = conclusion_of(results);
    fputs("<div id=\"conclusion\">\n", stream);
    for (size_t i = 0; i < conclusion.list.count; i++) {
        write_element("p", conclusion.list.items[i], stream);
    }
    fputs("</div>\n", stream);
    sentences_release(&conclusion);
    char *conditions = tables_conditions(results);
    write_element("p", conditions, stream);
    free(conditions);
}

static void write_change_charts(const struct results *results, const char *heading,
                                const char *explanation, baseline_of *baseline, FILE *stream)
{
    fputs("<section>\n", stream);
    write_element("h2", heading, stream);
    write_element("p", explanation, stream);
    fputs("<div class=\"charts\">\n", stream);
    for (size_t i = 0; i < MEASURES; i++) {
        chart_write_changes(results, measures_by_weight(results)[i], baseline, stream);
    }
    fputs("</div></section>\n", stream);
}

static void write_median_charts(const struct results *results, FILE *stream)
{
    fprintf(stream,
            "<section><h2>Medians</h2>\n<p>A bar is the median, a dot is a %s, and a line is the "
            "95%% interval. An arrowhead marks one that runs off the chart.</p>\n"
            "<div class=\"charts\">\n",
            repeat_noun(results));
    for (size_t i = 0; i < MEASURES; i++) {
        chart_write_medians(results, measures_by_weight(results)[i], stream);
    }
    fputs("</div></section>\n", stream);
}

static void write_charts(const struct results *results, FILE *stream)
{
    size_t ran = steps_that_ran(results);
    if (ran > 1) {
        write_change_charts(results, "Against the step before",
                            "A dot is the change, and a line its 95% interval; an arrowhead marks "
                            "one that runs off the chart. Grey is within noise, or a gain that "
                            "the load generator may have limited.",
                            results_before, stream);
    }
    if (ran > 2) {
        write_change_charts(results, "Against the first step",
                            "Each step together with all those before it.", results_first, stream);
    }
    /* With windows, starts differ far more than steps do, so bars would hide what was compared. */
    if (ran == 1 || (ran > 1 && !measured_by_windows(results))) {
        write_median_charts(results, stream);
    }
    timeline_chart_write(results, stream);
}

static void write_part(const struct report_part *part, const struct results *results, FILE *stream)
{
    struct table table = {0};
    if (!report_part_fill(part, &table, results)) {
        return;
    }
    fputs("<section>\n", stream);
    write_element("h2", part->heading, stream);
    write_element("p", part->explanation, stream);
    write_table(&table, NULL, part->fill == tables_shares ? shade_shares : NULL, stream);
    if (part->remark && part->remark(results)) {
        write_element("p", part->remark(results), stream);
    }
    fputs("</section>\n", stream);
}

void page_write(const struct results *results, FILE *stream)
{
    write_head(results, stream);
    struct table ladder = {0};
    tables_ladder(&ladder, results, true);
    fputs("<section id=\"ladder\">\n", stream);
    write_table(&ladder, results->steps.items, NULL, stream);
    char *key = tables_ladder_key(results);
    write_element("p", key, stream);
    free(key);
    fputs("</section>\n", stream);
    write_list("warnings", "Warnings", warnings_of(results), stream);
    write_charts(results, stream);
    for (const struct report_part *part = report_parts; part->heading; part++) {
        write_part(part, results, stream);
    }
    write_list("omissions", "Left out", tables_omissions(results), stream);
    fputs("<footer>Flamerig " FLAMERIG_VERSION " · <a href=\"results.json\">results.json</a> · "
          "<a href=\"report.md\">report.md</a></footer>\n</body>\n</html>\n",
          stream);
}
