#include "cli/report_remarks.h"

#include "analyzer/diff/warnings.h"
#include "analyzer/output/percent.h"
#include "analyzer/query/run_time.h"

#include <stdlib.h>

/* " in LABEL" among several profiles. The caller frees it. */
static char *place_of(const struct columns *columns, size_t profile)
{
    return columns->profiles.count > 1 ? string_format(" in %s", columns->labels.items[profile])
                                       : string_copy("");
}

static void tell_subject(const struct remarks *remarks)
{
    const struct report *report = remarks->report;
    struct text shares = {0};
    for (size_t i = 0; i < report->profile_count; i++) {
        char *place = place_of(remarks->columns, i);
        text_add_format(&shares, "%s%s%s", i > 0 ? ", " : "",
                        percent_text(report->subject[i].percent).digits, place);
        free(place);
    }
    columns_remark(remarks->format, "%s holds %s.", remarks->subject, text_string(&shares));
    text_release(&shares);
    if (report->rows.count == 0 && report->left_out == 0) {
        columns_remark(remarks->format, "It has no %s in the samples.", remarks->rows);
    } else if (remarks->tells_left_out && report->left_out > 0) {
        columns_remark(remarks->format, "--top 0 shows all of its %s: %s more.", remarks->rows,
                       grouped(report->left_out).digits);
    }
}

static void tell_busy(const struct remarks *remarks, size_t index, const char *place)
{
    const struct profile *profile = remarks->report->profiles[index];
    struct run_time time = run_time_of(profile);
    if (time.whole_cpus && time.counts_idle) {
        columns_remark(remarks->format, "The CPUs were busy in %s of the samples%s.",
                       percent_text(time.busy_percent).digits, place);
    } else if (time.whole_cpus) {
        columns_remark(remarks->format, "Totals%s are shares of %s, not of all time.", place,
                       profile_event(profile)->name);
    }
}

static void tell_unlike_events(const struct remarks *remarks)
{
    const struct profile *const *profiles = remarks->report->profiles;
    for (size_t i = 1; i < remarks->report->profile_count; i++) {
        char *warning = warning_of_events(profiles[0], profiles[i]);
        if (warning) {
            columns_warn(remarks->format, warning);
            free(warning);
            return;
        }
    }
}

/* Each reason once, since it is the same for many rows. */
static void tell_reasons(const struct remarks *remarks, size_t profile, const char *place)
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
        columns_remark(remarks->format, "n/a%s: %s.", place, reasons.names.items[i]);
    }
    free(reasons.names.items);
}

void report_remarks_print(const struct remarks *remarks)
{
    const struct report *report = remarks->report;
    if (remarks->format == FORMAT_MARKDOWN) {
        putchar('\n');
    }
    fflush(stdout);
    if (remarks->subject) {
        tell_subject(remarks);
    }
    for (size_t i = 0; i < report->profile_count; i++) {
        char *place = place_of(remarks->columns, i);
        tell_busy(remarks, i, place);
        tell_reasons(remarks, i, place);
        free(place);
    }
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct report_row *row = &report->rows.items[i];
        if (row->unmatched && (row->suggestion || !row->cells[0].share.unavailable)) {
            columns_explain_absence(remarks->columns, row->name, remarks->format);
        }
    }
    tell_unlike_events(remarks);
    columns_write_trust(remarks->columns, remarks->format);
}
