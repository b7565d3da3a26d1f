#include "analyzer/diff/table.h"

#include "analyzer/diff/ratio_output.h"
#include "analyzer/output/percent.h"
#include "analyzer/output/row_names.h"

#include <inttypes.h>
#include <math.h>

struct diff_table {
    const struct comparison *comparison;
    const struct diff_layout *layout;
    enum format format;
    struct table table;
    double time_unit; /* in microseconds; 0 without time */
    int time_decimals;
};

static void add_time_columns(struct diff_table *out)
{
    const struct comparison *comparison = out->comparison;
    const double *requests = out->layout->requests;
    if (!diff_knows_time(comparison)) {
        return;
    }
    double whole = fmax(diff_microseconds(&comparison->before, 100, requests[0]),
                        diff_microseconds(&comparison->after, 100, requests[1]));
    out->time_unit = requests[0] > 0 ? 1 : 1000;
    out->time_decimals = (int)fmin(6, fmax(0, 3 - floor(log10(whole / out->time_unit))));
    const char *kind = event_time_title(out->layout->event);
    const char *unit = requests[0] > 0 ? "µs/request" : "ms";
    table_column(&out->table, ALIGN_RIGHT, "%s %s before", kind, unit);
    table_column(&out->table, ALIGN_RIGHT, "after");
    if (!comparison->times.function_obstacle) {
        table_column(&out->table, ALIGN_LEFT, "Verdict on time");
    }
}

static void fill_times(struct diff_table *out, const struct change *change)
{
    const struct compared_side *sides[] = {&out->comparison->before, &out->comparison->after};
    double shares[] = {change_before(change), change_after(change)};
    for (size_t i = 0; out->time_unit > 0 && i < COUNT_OF(sides); i++) {
        double time = diff_microseconds(sides[i], shares[i], out->layout->requests[i]);
        if (isnan(time)) {
            table_cell(&out->table, "n/a");
        } else {
            table_cell(&out->table, "%.*f", out->time_decimals, time / out->time_unit);
        }
    }
    if (change->time.significant) {
        table_cell(&out->table, "%s, %s", time_verdict(&change->time),
                   change_text(change->time.change, 1).digits);
    } else if (!out->comparison->times.function_obstacle) {
        table_cell(&out->table, "%s", time_verdict(&change->time));
    }
}

static void fill_points(struct table *table, const struct change *change, struct shift shift)
{
    double points = shift.after - shift.before;
    if (change->unavailable) {
        table_cell(table, "n/a");
    } else if (fabs(points) >= 0.05) {
        table_cell(table, "%+.1f", points);
    } else {
        table_cell(table, "0.0");
    }
}

static void fill_name(struct diff_table *out, const struct change *change)
{
    table_name_cell(&out->table, change->name, out->format == FORMAT_TEXT && change->kernel, NULL,
                    &change->matched);
}

/* Whether the time for each request went the share's way, by more than two standard errors. */
static bool time_follows_share(const struct diff_table *out, const struct shift *share)
{
    const double *requests = out->layout->requests;
    double before = diff_microseconds(&out->comparison->before, 1, requests[0]);
    double after = diff_microseconds(&out->comparison->after, 1, requests[1]);
    double change = after * share->after - before * share->before;
    /* Converts the standard error from points to time. The side with the larger share has most of
     * the noise, so it weighs more. */
    double scale = (before * share->before + after * share->after) / (share->before + share->after);
    return (share->after > share->before ? change : -change) > 2 * share->standard_error * scale;
}

static void fill_verdict(struct diff_table *out, const struct change *change)
{
    bool grew = change->total.after > change->total.before;
    /* Where time has no verdict of its own, the share's says what the time for a request did. */
    bool timed = out->time_unit > 0 && out->layout->requests[0] > 0 &&
                 out->comparison->times.function_obstacle;
    if (change->self.significant && !change->total.significant) {
        table_cell(&out->table, "self %s",
                   change->self.after > change->self.before ? "grew" : "shrank");
    } else if (change->total.significant && timed && !time_follows_share(out, &change->total)) {
        table_cell(&out->table, "%s, no %s", diff_verdict(change), grew ? "slower" : "faster");
    } else {
        table_cell(&out->table, "%s", diff_verdict(change));
    }
}

static void lay_out_for_people(struct diff_table *out, const struct diff_rows *rows)
{
    static const enum table_style styles[] = {[OUTCOME_GREW] = STYLE_WARM,
                                              [OUTCOME_SHRANK] = STYLE_COOL,
                                              [OUTCOME_NOISE] = STYLE_PLAIN,
                                              [OUTCOME_UNAVAILABLE] = STYLE_FAINT};
    struct table *table = &out->table;
    if (out->format == FORMAT_MARKDOWN) {
        table_column(table, ALIGN_LEFT, "Symbol");
    }
    table_column(table, ALIGN_RIGHT, "Before");
    table_column(table, ALIGN_RIGHT, "After");
    table_column(table, ALIGN_RIGHT, "Change");
    table_column(table, ALIGN_RIGHT, "In self");
    add_time_columns(out);
    table_column(table, ALIGN_LEFT, "Verdict%s", out->time_unit > 0 ? " on share" : "");
    if (out->format == FORMAT_TEXT) {
        table_column(table, ALIGN_LEFT, "Symbol");
    }
    for (size_t i = 0; i < rows->changes.count; i++) {
        const struct change *change = rows->changes.items[i];
        if (out->format == FORMAT_MARKDOWN) {
            fill_name(out, change);
        }
        table_cell(table, "%s", percent_text(change_before(change)).digits);
        table_cell(table, "%s", percent_text(change_after(change)).digits);
        fill_points(table, change, change->total);
        fill_points(table, change, change->self);
        fill_times(out, change);
        fill_verdict(out, change);
        if (out->format == FORMAT_TEXT) {
            fill_name(out, change);
        }
        enum change_outcome outcome = change_outcome(change);
        bool opens_group = i > 0 && out->comparison->asked.count == 0 &&
                           outcome != change_outcome(rows->changes.items[i - 1]);
        table_style_row(table, styles[outcome], opens_group);
    }
}

static void lay_out_csv(struct diff_table *out, const struct diff_rows *rows)
{
    static const char *const headings[] = {
        "name",    "before",      "after",      "delta",          "significant",   "verdict",
        "p_value", "self_before", "self_after", "samples_before", "samples_after", "matched"};
    struct table *table = &out->table;
    const double *requests = out->layout->requests;
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(table, ALIGN_LEFT, "%s", headings[i]);
    }
    bool timed = diff_knows_time(out->comparison);
    for (int i = 0; timed && i < 2; i++) {
        table_column(table, ALIGN_LEFT, "%s_us%s_%s", event_time_key(out->layout->event),
                     requests[0] > 0 ? "_per_request" : "", i == 0 ? "before" : "after");
    }
    bool on_cpu = !isnan(out->comparison->times.cpu.change);
    if (on_cpu) {
        table_column(table, ALIGN_LEFT, "cpu_change");
        table_column(table, ALIGN_LEFT, "cpu_significant");
    }
    for (size_t i = 0; i < rows->changes.count; i++) {
        const struct change *change = rows->changes.items[i];
        double before = change_before(change);
        double after = change_after(change);
        table_cell(table, "%s", change->name);
        table_real(table, before);
        table_real(table, after);
        table_real(table, after - before);
        table_cell(table, "%s", change->total.significant ? "true" : "false");
        table_cell(table, "%s", diff_verdict(change));
        table_real(table, change->total.p_value);
        table_real(table, isnan(before) ? NAN : change->self.before);
        table_real(table, isnan(after) ? NAN : change->self.after);
        table_cell(table, "%" PRIu64, change->samples_before);
        table_cell(table, "%" PRIu64, change->samples_after);
        table_matched_cell(table, &change->matched, change->name, FORMAT_CSV);
        if (timed) {
            table_real(table, diff_microseconds(&out->comparison->before, before, requests[0]));
            table_real(table, diff_microseconds(&out->comparison->after, after, requests[1]));
        }
        if (on_cpu) {
            table_real(table, isfinite(change->time.change) ? change->time.change : NAN);
            table_cell(table, "%s", change->time.significant ? "true" : "false");
        }
    }
}

void diff_write_table(const struct comparison *comparison, const struct diff_rows *rows,
                      const struct diff_layout *layout, enum format format, FILE *stream)
{
    struct diff_table out = {comparison, layout, format, .table.colour = layout->colour};
    (format == FORMAT_CSV ? lay_out_csv : lay_out_for_people)(&out, rows);
    table_write(&out.table, format, stream);
    table_release(&out.table);
}
