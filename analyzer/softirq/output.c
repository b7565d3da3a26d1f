#include "analyzer/softirq/output.h"

#include "analyzer/output/percent.h"
#include "analyzer/output/prose.h"
#include "analyzer/query/host_difference.h"
#include "analyzer/softirq/measure.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

enum figure_kind {
    FIGURE_PERCENT,
    FIGURE_TIME,
    FIGURE_COUNT
};

static const struct figure {
    const char *heading;
    const char *key;
    size_t offset;
    enum figure_kind kind;
} figures[] = {
    {"Of samples", "share", offsetof(struct softirq_line, share), FIGURE_PERCENT},
    {"ms", "time_ns", offsetof(struct softirq_line, time_ns), FIGURE_TIME},
    {"Of time", "time_share", offsetof(struct softirq_line, time_share), FIGURE_PERCENT},
    {"/proc/stat", "proc_stat_share", offsetof(struct softirq_line, stat_share), FIGURE_PERCENT},
    {"Runs", "runs", offsetof(struct softirq_line, runs), FIGURE_COUNT},
    {"Packets", "packets", offsetof(struct softirq_line, packets), FIGURE_COUNT},
    {"ns each", "ns_per_packet", offsetof(struct softirq_line, packet_ns), FIGURE_COUNT},
};

static double value_of(const struct softirq_line *line, const struct figure *figure)
{
    return *(const double *)((const char *)line + figure->offset);
}

static bool is_known_anywhere(const struct softirq_breakdown *breakdown,
                              const struct figure *figure)
{
    for (size_t i = 0; i < breakdown->lines.count; i++) {
        if (!isnan(value_of(&breakdown->lines.items[i], figure))) {
            return true;
        }
    }
    return false;
}

static void add_figure(struct table *table, const struct softirq_line *line,
                       const struct figure *figure)
{
    double value = value_of(line, figure);
    if (isnan(value)) {
        table_cell(table, "%s", "");
    } else if (figure->kind == FIGURE_PERCENT) {
        table_cell(table, "%s", percent_text(value).digits);
    } else if (figure->kind == FIGURE_TIME) {
        table_cell(table, "%s", grouped((uint64_t)fmin(value / 1e6 + 0.5, 0x1p63)).digits);
    } else {
        table_cell(table, "%s", grouped((uint64_t)fmin(value, 0x1p63)).digits);
    }
}

static void add_names(struct table *table, const struct softirq_line *line, enum format format)
{
    const char *vectors[] = {[DEPTH_ALL] = "all", [DEPTH_VECTOR] = line->vector, [DEPTH_POLL] = ""};
    table_cell(table, "%s", vectors[line->depth]);
    /* Markdown drops a cell's leading spaces, but not no-break ones. */
    const char *indent = format == FORMAT_MARKDOWN ? "\u00a0\u00a0" : "  ";
    table_cell(table, "%s%s%s", line->depth >= DEPTH_VECTOR ? indent : "",
               line->depth == DEPTH_POLL ? indent : "", line->function);
}

static void write_table(const struct softirq_breakdown *breakdown, enum format format, FILE *stream)
{
    struct table table = {0};
    if (breakdown->cpu_count > 0) {
        table_column(&table, ALIGN_RIGHT, "CPU");
    }
    table_column(&table, ALIGN_LEFT, "Vector");
    table_column(&table, ALIGN_LEFT, "Function");
    table_column(&table, ALIGN_RIGHT, "Samples");
    bool shown[COUNT_OF(figures)];
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        shown[i] = is_known_anywhere(breakdown, &figures[i]);
        if (shown[i]) {
            table_column(&table, ALIGN_RIGHT, "%s", figures[i].heading);
        }
    }
    for (size_t i = 0; i < breakdown->lines.count; i++) {
        const struct softirq_line *line = &breakdown->lines.items[i];
        if (line->cpu == NO_CPU && breakdown->cpu_count == 1) {
            continue;
        }
        bool follows_block = line->depth == DEPTH_ALL && table.cells.count > table.columns.count;
        for (size_t j = 0; follows_block && format == FORMAT_TEXT && j < table.columns.count; j++) {
            table_cell(&table, "%s", "");
        }
        if (breakdown->cpu_count > 0) {
            table_cell(&table, line->cpu == NO_CPU ? "all" : "%d", line->cpu);
        }
        add_names(&table, line, format);
        table_cell(&table, "%s", breakdown->unavailable ? "n/a" : grouped(line->samples).digits);
        for (size_t j = 0; j < COUNT_OF(figures); j++) {
            if (shown[j]) {
                add_figure(&table, line, &figures[j]);
            }
        }
    }
    table_write(&table, format, stream);
    table_release(&table);
    fputc('\n', stream);
    for (size_t i = 0; i < breakdown->explanations.count; i++) {
        page_write_words(page_for(stream, format), breakdown->explanations.items[i], 0, stream);
    }
}

static void add_csv_number(struct table *table, double value, enum figure_kind kind)
{
    if (isnan(value)) {
        table_cell(table, "%s", "");
    } else {
        table_cell(table, "%.*f", kind == FIGURE_PERCENT ? 2 : 0, value);
    }
}

static void add_csv_rows(struct table *table, const struct softirq_breakdown *breakdown,
                         const char *file)
{
    for (size_t i = 0; i < breakdown->lines.count; i++) {
        const struct softirq_line *line = &breakdown->lines.items[i];
        table_cell(table, "%s", file);
        table_cell(table, line->cpu == NO_CPU ? "all" : "%d", line->cpu);
        table_cell(table, "%d", (int)line->depth);
        table_cell(table, "%s", line->vector);
        table_cell(table, "%s", line->function);
        add_csv_number(table, breakdown->unavailable ? NAN : (double)line->samples, FIGURE_COUNT);
        for (size_t j = 0; j < COUNT_OF(figures); j++) {
            add_csv_number(table, value_of(line, &figures[j]), figures[j].kind);
        }
    }
}

static struct table start_csv(void)
{
    static const char *const headings[] = {"file", "cpu", "depth", "vector", "function", "samples"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, ALIGN_LEFT, "%s", headings[i]);
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        table_column(&table, ALIGN_LEFT, "%s", figures[i].key);
    }
    return table;
}

static void write_host_differences(struct profile *const *profiles, size_t count,
                                   enum format format, FILE *stream)
{
    struct host_differences hosts = host_differences_find(
        (struct profile_side){profiles, 1}, (struct profile_side){profiles + 1, count - 1});
    for (size_t i = 0; i < hosts.differences.count; i++) {
        char *sentence = host_difference_sentence(&hosts.differences.items[i]);
        page_write_words(page_for(stream, format), sentence, 0, stream);
        free(sentence);
    }
    fputs(hosts.differences.count > 0 && format == FORMAT_TEXT ? "\n" : "", stream);
    host_differences_release(&hosts);
}

void softirq_report_write(struct profile *const *profiles, const char *const *files, size_t count,
                          enum format format, FILE *stream)
{
    struct table csv = format == FORMAT_CSV ? start_csv() : (struct table){0};
    if (count > 1 && format != FORMAT_CSV) {
        write_host_differences(profiles, count, format, stream);
    }
    for (size_t i = 0; i < count; i++) {
        struct softirq_breakdown breakdown = softirq_breakdown_measure(profiles[i]);
        if (format == FORMAT_CSV) {
            add_csv_rows(&csv, &breakdown, files[i]);
        } else {
            if (count > 1) {
                fputs(i > 0 ? "\n" : "", stream);
                table_write_line(files[i], format, stream);
            }
            write_table(&breakdown, format, stream);
        }
        softirq_breakdown_release(&breakdown);
    }
    table_write(&csv, format, stream);
    table_release(&csv);
}

static json_t *line_json(const struct softirq_breakdown *breakdown, const struct softirq_line *line)
{
    json_t *object = json_object();
    json_object_set_new(object, "cpu", line->cpu == NO_CPU ? json_null() : json_integer(line->cpu));
    json_object_set_new(object, "depth", json_integer(line->depth));
    json_object_set_new(object, "vector", json_of_bytes(*line->vector ? line->vector : NULL));
    json_object_set_new(object, "function", json_of_bytes(*line->function ? line->function : NULL));
    json_object_set_new(object, "samples",
                        breakdown->unavailable ? json_null() : json_of_count(line->samples));
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        double value = value_of(line, &figures[i]);
        bool whole = figures[i].kind != FIGURE_PERCENT && value < 0x1p63;
        json_object_set_new(object, figures[i].key,
                            whole ? json_of_count((uint64_t)value) : json_of_real(value));
    }
    return object;
}

json_t *softirq_report_json(const struct profile *profile)
{
    struct softirq_breakdown breakdown = softirq_breakdown_measure(profile);
    json_t *rows = json_array();
    for (size_t i = 0; i < breakdown.lines.count; i++) {
        json_array_append_new(rows, line_json(&breakdown, &breakdown.lines.items[i]));
    }
    json_t *explanations = json_of_strings((const char *const *)breakdown.explanations.items,
                                           breakdown.explanations.count);
    softirq_breakdown_release(&breakdown);
    return json_pack("{soso}", "rows", rows, "explanations", explanations);
}
