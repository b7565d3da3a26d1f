#include "analyzer/write/diff_table.h"

#include "analyzer/write/percent.h"
#include "analyzer/write/report_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool diff_knows_time(const struct comparison *comparison)
{
    return comparison->before.whole_time_ns > 0 && comparison->after.whole_time_ns > 0;
}

double diff_microseconds(const struct compared_side *side, double percent, double requests)
{
    return side->whole_time_ns / 1e3 * percent / 100 / (requests > 0 ? requests : 1);
}

const char *diff_verdict(const struct change *change)
{
    switch (change_standing(change)) {
    case STANDING_GREW:
        return change->samples_before == 0 ? "appeared" : "grew";
    case STANDING_SHRANK:
        return change->samples_after == 0 ? "vanished" : "shrank";
    case STANDING_NOISE:
        return "not significant";
    default:
        return "n/a";
    }
}

/* What a row of no significant change tells: that its self time moved, or else that something
 * large did not, or that a large change could be noise. */
static double interest(const struct change *change)
{
    double moved = fabs(change->total.after - change->total.before);
    double size = fmax(change->total.before, change->total.after);
    if (change->self.significant) {
        return 1000 + fabs(change->self.after - change->self.before);
    }
    return 4 * moved + fmin(size, 100 - size);
}

static int most_interesting(const void *one, const void *other)
{
    const struct change *first = *(const struct change *const *)one;
    const struct change *second = *(const struct change *const *)other;
    if (interest(first) != interest(second)) {
        return interest(first) > interest(second) ? -1 : 1;
    }
    return first < second ? -1 : 1;
}

static int as_compared(const void *one, const void *other)
{
    return *(const struct change *const *)one < *(const struct change *const *)other ? -1 : 1;
}

struct diff_rows diff_choose_rows(const struct comparison *comparison, size_t top)
{
    struct diff_rows rows = {0};
    ARRAY_RESERVE(rows.changes, comparison->changes.count);
    for (enum standing standing = STANDING_GREW; standing <= STANDING_UNAVAILABLE; standing++) {
        const struct change **first = rows.changes.items + rows.changes.count;
        size_t count = 0;
        for (size_t i = 0; i < comparison->changes.count; i++) {
            if (change_standing(&comparison->changes.items[i]) == standing) {
                first[count++] = &comparison->changes.items[i];
            }
        }
        size_t shown = top > 0 && count > top ? top : count;
        if (standing == STANDING_NOISE && shown < count) {
            qsort(first, count, sizeof(const struct change *), most_interesting);
            qsort(first, shown, sizeof(const struct change *), as_compared);
        }
        rows.changes.count += shown;
        rows.significant_left_out += standing < STANDING_NOISE ? count - shown : 0;
    }
    return rows;
}

struct page {
    const struct comparison *comparison;
    const struct diff_layout *layout;
    enum format format;
    struct table table;
    double time_unit; /* in microseconds; 0 without time */
    int time_decimals;
};

static void head_times(struct page *page)
{
    const struct comparison *comparison = page->comparison;
    const double *requests = page->layout->requests;
    if (!diff_knows_time(comparison)) {
        return;
    }
    double whole = fmax(diff_microseconds(&comparison->before, 100, requests[0]),
                        diff_microseconds(&comparison->after, 100, requests[1]));
    page->time_unit = requests[0] > 0 ? 1 : 1000;
    page->time_decimals = (int)fmin(6, fmax(0, 3 - floor(log10(whole / page->time_unit))));
    const char *kind = page->layout->off_cpu ? "Off-CPU" : "CPU";
    const char *unit = requests[0] > 0 ? "µs/request" : "ms";
    table_column(&page->table, ALIGN_RIGHT, "%s %s before", kind, unit);
    table_column(&page->table, ALIGN_RIGHT, "after");
}

static void fill_times(struct page *page, const struct change *change)
{
    const struct compared_side *sides[] = {&page->comparison->before, &page->comparison->after};
    double shares[] = {change_before(change), change_after(change)};
    for (size_t i = 0; page->time_unit > 0 && i < COUNT_OF(sides); i++) {
        double time = diff_microseconds(sides[i], shares[i], page->layout->requests[i]);
        if (isnan(time)) {
            table_cell(&page->table, "n/a");
        } else {
            table_cell(&page->table, "%.*f", page->time_decimals, time / page->time_unit);
        }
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

static void fill_name(struct page *page, const struct change *change)
{
    struct text matches = {0};
    matched_text(&change->matched, change->name, &matches);
    bool marked =
        page->format == FORMAT_TEXT && change->kernel && !strstr(change->name, KERNEL_SUFFIX);
    table_cell(&page->table, "%s%s%s%s%s", change->name, marked ? " [k]" : "",
               matches.length ? "  (found " : "", text_string(&matches), matches.length ? ")" : "");
    text_release(&matches);
}

static void lay_out_for_people(struct page *page, const struct diff_rows *rows)
{
    struct table *table = &page->table;
    if (page->format == FORMAT_MARKDOWN) {
        table_column(table, ALIGN_LEFT, "Symbol");
    }
    table_column(table, ALIGN_RIGHT, "Before");
    table_column(table, ALIGN_RIGHT, "After");
    table_column(table, ALIGN_RIGHT, "Change");
    table_column(table, ALIGN_RIGHT, "In self");
    head_times(page);
    table_column(table, ALIGN_LEFT, "Verdict");
    if (page->format == FORMAT_TEXT) {
        table_column(table, ALIGN_LEFT, "Symbol");
    }
    for (size_t i = 0; i < rows->changes.count; i++) {
        const struct change *change = rows->changes.items[i];
        if (page->format == FORMAT_MARKDOWN) {
            fill_name(page, change);
        }
        table_cell(table, "%s", percent_text(change_before(change)).digits);
        table_cell(table, "%s", percent_text(change_after(change)).digits);
        fill_points(table, change, change->total);
        fill_points(table, change, change->self);
        fill_times(page, change);
        if (change->self.significant && !change->total.significant) {
            table_cell(table, "self %s",
                       change->self.after > change->self.before ? "grew" : "shrank");
        } else {
            table_cell(table, "%s", diff_verdict(change));
        }
        if (page->format == FORMAT_TEXT) {
            fill_name(page, change);
        }
    }
}

static void lay_out_csv(struct page *page, const struct diff_rows *rows)
{
    static const char *const headings[] = {
        "name",    "before",      "after",      "delta",          "significant",   "verdict",
        "p_value", "self_before", "self_after", "samples_before", "samples_after", "matched"};
    struct table *table = &page->table;
    const double *requests = page->layout->requests;
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(table, ALIGN_LEFT, "%s", headings[i]);
    }
    bool timed = diff_knows_time(page->comparison);
    for (int i = 0; timed && i < 2; i++) {
        table_column(table, ALIGN_LEFT, "%s_us%s_%s", page->layout->off_cpu ? "off_cpu" : "cpu",
                     requests[0] > 0 ? "_per_request" : "", i == 0 ? "before" : "after");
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
        struct text matches = {0};
        matched_text(&change->matched, change->name, &matches);
        table_cell(table, "%s", text_string(&matches));
        text_release(&matches);
        if (timed) {
            table_real(table, diff_microseconds(&page->comparison->before, before, requests[0]));
            table_real(table, diff_microseconds(&page->comparison->after, after, requests[1]));
        }
    }
}

size_t diff_write_table(const struct comparison *comparison, const struct diff_layout *layout,
                        enum format format, FILE *stream)
{
    struct page page = {.comparison = comparison, .layout = layout, .format = format};
    struct diff_rows rows = diff_choose_rows(comparison, layout->top);
    (format == FORMAT_CSV ? lay_out_csv : lay_out_for_people)(&page, &rows);
    table_write(&page.table, format, stream);
    table_release(&page.table);
    free(rows.changes.items);
    return rows.significant_left_out;
}
