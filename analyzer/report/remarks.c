#include "analyzer/report/remarks.h"

#include "analyzer/diff/warnings.h"
#include "analyzer/output/percent.h"
#include "analyzer/query/run_time.h"
#include "analyzer/report/interrupts.h"

#include <stdlib.h>
#include <string.h>

/* " in LABEL" among several profiles. The caller frees it. */
static char *in_label(const struct report *report, size_t column)
{
    const char *label = report->columns->labels.items[column];
    return string_format("%s%s", *label ? " in " : "", label);
}

static void remark_on_totals(const struct remarks *remarks)
{
    const struct event_columns *columns = remarks->report->columns;
    for (size_t i = 0; i < columns->places.count; i++) {
        struct event_column_place place = columns->places.items[i];
        if (place.event == 1) {
            struct text line = {0};
            if (columns->input_count > 1) {
                text_add_format(&line, "%s. ", remarks->inputs->labels.items[place.input]);
            }
            event_columns_add_totals(columns, place.input, &line);
            printout_remark(remarks->out, "%s", text_string(&line));
            text_release(&line);
        }
    }
}

static void remark_on_subject(const struct remarks *remarks)
{
    const struct report *report = remarks->report;
    struct text shares = {0};
    for (size_t i = 0; i < report->profile_count; i++) {
        char *where = in_label(report, i);
        text_add_format(&shares, "%s%s%s", i > 0 ? ", " : "",
                        percent_text(report->subject[i].percent).digits, where);
        free(where);
    }
    printout_remark(remarks->out, "%s holds %s.", remarks->subject, text_string(&shares));
    text_release(&shares);
    if (report->rows.count == 0 && report->left_out == 0) {
        printout_remark(remarks->out, "It has no %s in the samples.", remarks->rows);
    } else if (remarks->tells_left_out && report->left_out > 0) {
        printout_remark(remarks->out, "--top 0 shows all of its %s: %s more.", remarks->rows,
                        grouped(report->left_out).digits);
    }
}

static void remark_on_idle_time(const struct remarks *remarks, size_t index, const char *where)
{
    const struct profile *profile = remarks->report->profiles[index];
    struct run_time time = run_time_of(profile);
    if (time.whole_cpus && time.counts_idle) {
        printout_remark(remarks->out, "The CPUs were busy in %s of the samples%s.",
                        percent_text(time.busy_percent).digits, where);
    } else if (time.whole_cpus) {
        printout_remark(remarks->out, "Totals%s are shares of %s, not of all time.", where,
                        profile_event(profile)->name);
    }
}

static void warn_of_different_events(const struct remarks *remarks)
{
    const struct profile *const *profiles = input_set_profiles(remarks->inputs);
    for (size_t i = 1; i < remarks->inputs->profiles.count; i++) {
        char *warning = warning_of_events(profiles[0], profiles[i]);
        if (warning) {
            printout_warn(remarks->out, warning);
            free(warning);
            return;
        }
    }
}

/* Each reason once, since it is the same for many rows. */
static void remark_on_unavailable(const struct remarks *remarks, size_t profile, const char *where)
{
    const struct report *report = remarks->report;
    struct name_list reasons = {0};
    for (size_t i = 0; i < report->rows.count; i++) {
        const char *reason = report->rows.items[i].cells[profile].share.unavailable;
        if (reason) {
            ARRAY_PUSH(reasons.names, reason);
        }
    }
    name_list_tidy(&reasons);
    for (size_t i = 0; i < reasons.names.count; i++) {
        printout_remark(remarks->out, "n/a%s: %s.", where, reasons.names.items[i]);
    }
    free(reasons.names.items);
}

void report_remarks_write(const struct remarks *remarks)
{
    const struct report *report = remarks->report;
    if (remarks->out->format == FORMAT_MARKDOWN) {
        fputc('\n', remarks->out->stream);
    }
    fflush(remarks->out->stream);
    if (remarks->subject) {
        remark_on_subject(remarks);
    }
    remark_on_totals(remarks);
    if (report->explains_interrupts) {
        printout_remark(remarks->out, "%s", other_interrupt_explanation);
    }
    for (size_t i = 0; i < report->profile_count; i++) {
        char *where = in_label(report, i);
        remark_on_idle_time(remarks, i, where);
        remark_on_unavailable(remarks, i, where);
        free(where);
    }
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct report_row *row = &report->rows.items[i];
        bool is_explained = report->explains_interrupts && strcmp(row->name, DEVICE_INTERRUPT) == 0;
        if (row->unmatched && !is_explained &&
            (row->suggestion || !row->cells[0].share.unavailable)) {
            input_set_explain_absence(remarks->inputs, row->name, remarks->out);
        }
    }
    warn_of_different_events(remarks);
    input_set_write_trust(remarks->inputs, remarks->out);
}
