#include "analyzer/annotate/output.h"

#include "analyzer/annotate/json.h"
#include "analyzer/annotate/lines.h"
#include "analyzer/output/json.h"
#include "analyzer/output/percent.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHORT_TABLE = 120,
    ROWS_AROUND = 3,
    TAB_WIDTH = 8,
};

static const double HOT_PROPORTION = 0.05;

struct writing {
    const struct annotation *annotation;
    const struct printout *out;
    bool every_row;
    bool left_out;
};

static bool has_samples(struct cost cost)
{
    return cost.self.weight + cost.calls.weight > 0;
}

/* Which of the rows to show, given which have samples. Frees those, and the caller frees these. */
static bool *choose_rows(struct writing *writing, bool *sampled, size_t count)
{
    bool *shown = memory_new(count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        shown[i] = writing->every_row || count <= SHORT_TABLE;
        for (size_t j = i > ROWS_AROUND ? i - ROWS_AROUND : 0; j <= i + ROWS_AROUND && j < count;
             j++) {
            shown[i] |= sampled[j];
        }
        writing->left_out |= !shown[i];
    }
    free(sampled);
    return shown;
}

static struct table start_table(const struct writing *writing)
{
    struct table table = {.colour = writing->out->colour};
    table_column(&table, ALIGN_RIGHT, "Self");
    table_column(&table, ALIGN_RIGHT, "Samples");
    if (writing->annotation->whole.calls.weight > 0) {
        table_column(&table, ALIGN_RIGHT, "Calls");
    }
    return table;
}

static void add_share(struct table *table, struct count part, struct count whole)
{
    table_cell(table, "%s",
               part.weight ? percent_text(100 * count_proportion(part, whole)).digits : "");
}

static void start_row(struct table *table, struct cost cost, struct cost whole, bool after_gap)
{
    add_share(table, cost.self, whole.self);
    table_style_row(
        table, count_proportion(cost.self, whole.self) >= HOT_PROPORTION ? STYLE_WARM : STYLE_PLAIN,
        after_gap);
    table_cell(table, "%s", cost.self.samples ? grouped(cost.self.samples).digits : "");
    if (whole.calls.weight > 0) {
        add_share(table, cost.calls, whole.calls);
    }
}

static void finish_table(const struct writing *writing, const char *title, struct table *table)
{
    if (writing->out->format == FORMAT_TEXT) {
        fputc('\n', writing->out->stream);
    }
    printout_remark(writing->out, "%s", title);
    table_write(table, writing->out->format, writing->out->stream);
    table_release(table);
}

static void add_source_cell(struct table *table, const struct annotated_line *line)
{
    struct text text = {0};
    for (const char *next = line->text; *next; next++) {
        if (*next == '\t') {
            text_add_format(&text, "%*s", (int)(TAB_WIDTH - text.length % TAB_WIDTH), "");
        } else {
            text_add_char(&text, *next);
        }
    }
    for (size_t i = 0; i < line->inlined.names.count; i++) {
        text_add_format(&text, "%s%s",
                        i             ? ", "
                        : text.length ? "  [inlined "
                                      : "[inlined ",
                        line->inlined.names.items[i]);
    }
    table_cell(table, "%s%s", text_string(&text), line->inlined.names.count ? "]" : "");
    text_release(&text);
}

static void write_file(struct writing *writing, const struct annotated_line *lines, size_t count)
{
    bool *sampled = memory_new(count, sizeof *sampled);
    for (size_t i = 0; i < count; i++) {
        sampled[i] = has_samples(lines[i].cost);
    }
    bool *shown = choose_rows(writing, sampled, count);
    struct table table = start_table(writing);
    table_column(&table, ALIGN_RIGHT, "Line");
    table_column(&table, ALIGN_LEFT, "Source");
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++) {
        if (!shown[i] || !(lines[i].has_text || has_samples(lines[i].cost))) {
            continue;
        }
        start_row(&table, lines[i].cost, writing->annotation->whole,
                  lines[i].has_text && last && lines[i].source.line != last + 1);
        last = lines[i].source.line;
        table_cell(&table, "%s", last ? grouped(last).digits : "?");
        add_source_cell(&table, &lines[i]);
    }
    finish_table(writing, lines[0].source.line ? lines[0].source.file : "Without a line", &table);
    free(shown);
}

static void write_function(struct writing *writing,
                           const struct annotated_instruction *instructions, size_t count)
{
    bool *sampled = memory_new(count, sizeof *sampled);
    for (size_t i = 0; i < count; i++) {
        sampled[i] = has_samples(instructions[i].cost);
    }
    bool *shown = choose_rows(writing, sampled, count);
    struct table table = start_table(writing);
    table_column(&table, ALIGN_RIGHT, "Address");
    table_column(&table, ALIGN_RIGHT, "Line");
    table_column(&table, ALIGN_LEFT, "Instruction");
    bool has_rows = false;
    for (size_t i = 0; i < count; i++) {
        const struct annotated_instruction *instruction = &instructions[i];
        if (!shown[i]) {
            continue;
        }
        start_row(&table, instruction->cost, writing->annotation->whole, has_rows && !shown[i - 1]);
        has_rows = true;
        table_cell(&table, "%" PRIx64, instruction->address);
        table_cell(&table, "%s",
                   instruction->source.line ? grouped(instruction->source.line).digits : "");
        table_cell(&table, instruction->call ? "%-36s  [inlined %s]" : "%s%s", instruction->text,
                   instruction->inlined);
    }
    char *title = string_format("%s, in %s", instructions[0].within,
                                writing->annotation->programs.items[instructions[0].program].path);
    finish_table(writing, title, &table);
    free(title);
    free(shown);
}

static void write_tables(struct writing *writing)
{
    const struct annotation *annotation = writing->annotation;
    bool has_lines = annotation->lines.items[annotation->lines.count - 1].source.line > 0;
    for (size_t first = 0, end = 0; has_lines && first < annotation->lines.count; first = end) {
        end = annotation_file_end(annotation, first);
        write_file(writing, annotation->lines.items + first, end - first);
    }
    const struct annotated_instruction *all = annotation->instructions.items;
    for (size_t first = 0, end = 0; first < annotation->instructions.count; first = end) {
        while (end < annotation->instructions.count && all[end].program == all[first].program &&
               all[end].within == all[first].within) {
            end++;
        }
        write_function(writing, all + first, end - first);
    }
}

static void add_csv_row(struct table *table, struct source_line source, struct cost cost,
                        struct cost whole, const char *text)
{
    table_cell(table, "%s", source.file);
    table_cell(table, "%u", source.line);
    table_cell(table, "%" PRIu64, cost.self.samples);
    table_real(table, 100 * count_proportion(cost.self, whole.self));
    table_cell(table, "%" PRIu64, cost.calls.samples);
    table_real(table, 100 * count_proportion(cost.calls, whole.calls));
    table_cell(table, "%s", text);
}

static void write_csv(const struct annotation *annotation, FILE *stream)
{
    static const char *const headings[] = {"kind",  "address",       "file",
                                           "line",  "self",          "self_percent",
                                           "calls", "calls_percent", "text"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, ALIGN_LEFT, "%s", headings[i]);
    }
    for (size_t i = 0; i < annotation->lines.count; i++) {
        const struct annotated_line *line = &annotation->lines.items[i];
        table_cell(&table, "line");
        table_cell(&table, "%s", "");
        add_csv_row(&table, line->source, line->cost, annotation->whole, line->text);
    }
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[i];
        table_cell(&table, "instruction");
        table_cell(&table, "0x%" PRIx64, instruction->address);
        add_csv_row(&table, instruction->source, instruction->cost, annotation->whole,
                    instruction->text);
    }
    table_write(&table, FORMAT_CSV, stream);
    table_release(&table);
}

static void write_for_reading(struct writing *writing)
{
    const struct annotation *annotation = writing->annotation;
    struct cost whole = annotation->whole;
    double total = (double)profile_total(annotation->profile).weight;
    printout_remark(writing->out,
                    "%s: %s of the profile is in its own and its inlined code (Self), and %s in "
                    "its calls (Calls).",
                    annotation->name, percent_text(100 * (double)whole.self.weight / total).digits,
                    percent_text(100 * (double)whole.calls.weight / total).digits);
    write_tables(writing);
    if (writing->out->format == FORMAT_TEXT) {
        fputc('\n', writing->out->stream);
    }
    if (writing->left_out) {
        printout_remark(writing->out,
                        "Rows that are far from any sample are left out. --all shows them.");
    }
}

void annotation_write(const struct annotation *annotation, bool every_row,
                      const struct printout *out)
{
    if (out->format == FORMAT_JSON) {
        json_write(annotation_json(annotation), out->stream);
    } else if (out->format == FORMAT_CSV) {
        write_csv(annotation, out->stream);
    } else {
        write_for_reading(&(struct writing){annotation, out, .every_row = every_row});
    }
    if (annotation->instructions.count > 0 && annotation->whole.self.weight > 0) {
        printout_remark(out, "Samples usually land after the costly instruction, so look at the "
                             "one before a hot one.");
    }
    for (size_t i = 0; i < annotation->notes.count; i++) {
        printout_warn(out, annotation->notes.items[i]);
    }
}
