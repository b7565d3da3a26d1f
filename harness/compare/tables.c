#include "harness/compare/tables.h"

#include "analyzer/diff/ratio_output.h"
#include "analyzer/output/row_names.h"

#include <math.h>

enum {
    /* Functions that did not change significantly fill the table up to so many rows. */
    FEWEST_ROWS = 5
};

static enum table_style style_of(bool significant, double change)
{
    if (!significant) {
        return STYLE_PLAIN;
    }
    return change > 0 ? STYLE_WARM : STYLE_COOL;
}

static void write_table(struct table *table, const struct printout *out)
{
    table_write(table, out->format, out->stream);
    table_release(table);
    if (out->format != FORMAT_CSV) {
        fputc('\n', out->stream);
    }
}

static void add_whole_time(struct table *table, const char *name, const struct ratio_estimate *time)
{
    if (isnan(time->change)) {
        return;
    }
    bool brief = fmax(time->before, time->after) < 1;
    table_cell(table, "%s", name);
    table_cell(table, brief ? "%.2f ms" : "%.3f s", time->before * (brief ? 1e3 : 1));
    table_cell(table, brief ? "%.2f ms" : "%.3f s", time->after * (brief ? 1e3 : 1));
    table_cell(table, "%s", change_text(time->change, ratio_decimals(time)).digits);
    struct text interval = {0};
    ratio_add_interval(time, &interval);
    table_cell(table, "%s", text_string(&interval));
    text_release(&interval);
    struct time_shift judged = {
        .change = time->change, .p_value = time->interval.low, .significant = time->significant};
    table_cell(table, "%s", time_verdict(&judged));
    table_style_row(table, style_of(time->significant, time->change), false);
}

static void write_whole_times(const struct verdict *verdict, const struct printout *out)
{
    struct table table = {.colour = out->colour};
    table_column(&table, ALIGN_LEFT, "Time");
    table_column(&table, ALIGN_RIGHT, "Before");
    table_column(&table, ALIGN_RIGHT, "After");
    table_column(&table, ALIGN_RIGHT, "Change");
    table_column(&table, ALIGN_RIGHT, "95%% interval");
    table_column(&table, ALIGN_LEFT, "Verdict");
    add_whole_time(&table, "CPU", &verdict->cpu);
    add_whole_time(&table, "Wall", &verdict->wall);
    write_table(&table, out);
}

/* A name that was asked for is shown with its callees, since that is what the gate watches. */
static bool shows_totals(const struct verdict *verdict)
{
    return verdict->diff.inputs.queries.count > 0;
}

static size_t rows_to_show(const struct verdict *verdict, size_t fewest)
{
    const struct diff_rows *rows = &verdict->functions;
    size_t top = verdict->diff.top;
    if (shows_totals(verdict)) {
        return rows->changes.count;
    }
    size_t count = 0;
    for (; count < rows->changes.count && (top == 0 || count < top); count++) {
        const struct change *change = rows->changes.items[count];
        bool fills = (top == 0 || count < fewest) && fabs(self_growth_ns(change)) > 0;
        if (!change->self_time.significant && !fills) {
            break;
        }
    }
    return count;
}

static void write_functions(const struct verdict *verdict, const struct printout *out)
{
    size_t count = rows_to_show(verdict, FEWEST_ROWS);
    if (count == 0) {
        return;
    }
    struct table table = {.colour = out->colour};
    table_column(&table, ALIGN_RIGHT, "%s ms before", shows_totals(verdict) ? "Total" : "Self");
    table_column(&table, ALIGN_RIGHT, "after");
    table_column(&table, ALIGN_RIGHT, "Growth");
    table_column(&table, ALIGN_RIGHT, "Change");
    table_column(&table, ALIGN_LEFT, "Verdict");
    table_column(&table, ALIGN_LEFT, "Symbol");
    for (size_t i = 0; i < count; i++) {
        const struct change *change = verdict->functions.changes.items[i];
        const struct time_shift *time = shows_totals(verdict) ? &change->time : &change->self_time;
        table_cell(&table, "%.2f", time->before_ns / 1e6);
        table_cell(&table, "%.2f", time->after_ns / 1e6);
        table_cell(&table, "%+.2f", (time->after_ns - time->before_ns) / 1e6);
        table_cell(&table, "%s", change_text(time->change, 1).digits);
        table_cell(&table, "%s", time_verdict(time));
        table_name_cell(&table, change->name, change->kernel, NULL, &change->matched);
        table_style_row(&table, style_of(time->significant, time->change), false);
    }
    write_table(&table, out);
}

static void add_csv_row(struct table *table, const char *measure, const char *name,
                        const struct ratio_estimate *time)
{
    table_cell(table, "%s", measure);
    table_cell(table, "%s", name);
    table_real(table, time->before);
    table_real(table, time->after);
    table_real(table, isfinite(time->change) ? time->change : NAN);
    table_real(table, time->interval.low);
    table_real(table, time->interval.high);
    table_cell(table, "%s", time->significant ? "true" : "false");
}

static void write_csv(const struct verdict *verdict, const struct printout *out)
{
    static const char *const headings[] = {"measure", "name", "before", "after",
                                           "change",  "low",  "high",   "significant"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, ALIGN_LEFT, "%s", headings[i]);
    }
    add_csv_row(&table, "cpu", "", &verdict->cpu);
    if (!verdict->order->together) {
        add_csv_row(&table, "wall", "", &verdict->wall);
    }
    for (size_t i = 0, count = rows_to_show(verdict, SIZE_MAX); i < count; i++) {
        const struct change *change = verdict->functions.changes.items[i];
        const struct time_shift *time = shows_totals(verdict) ? &change->time : &change->self_time;
        struct ratio_estimate seconds = {time->before_ns / 1e9,
                                         time->after_ns / 1e9,
                                         time->change,
                                         {NAN, NAN},
                                         time->significant};
        add_csv_row(&table, shows_totals(verdict) ? "total" : "self", change->name, &seconds);
    }
    write_table(&table, out);
}

void verdict_write_tables(const struct verdict *verdict, const struct printout *out)
{
    if (out->format == FORMAT_CSV) {
        write_csv(verdict, out);
        return;
    }
    if (out->format == FORMAT_TEXT) {
        fputc('\n', out->stream);
    }
    write_whole_times(verdict, out);
    write_functions(verdict, out);
}
