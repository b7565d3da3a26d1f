#include "cli/summary.h"

#include "analyzer/doctor/doctor.h"
#include "analyzer/output/trust.h"
#include "analyzer/report/interrupts.h"
#include "analyzer/report/table.h"
#include "analyzer/write/folded.h"
#include "cli/terminal.h"

enum {
    HOTTEST_SHOWN = 10
};

void summary_print_trust(const struct profile *profile)
{
    struct text line = {0};
    trust_line(profile, &line);
    terminal_say("%s", text_string(&line));
    text_release(&line);
    for (size_t i = 0; i < profile->notes.count; i++) {
        terminal_say("  %s", profile->notes.items[i]);
    }
}

void summary_print_folded_note(const struct profile *profile)
{
    struct text note = {0};
    if (folded_distorts(profile, &note)) {
        terminal_say("  %s", text_string(&note));
    }
    text_release(&note);
}

/* A lone clock's total is told by its samples, and that of waits by the trust line. */
static void print_totals(const struct event_columns *columns, FILE *stream)
{
    if (columns->places.count > 1 ||
        profile_event(columns->profiles.items[0])->unit.kind == UNIT_OTHER) {
        struct text line = {0};
        event_columns_add_totals(columns, 0, &line);
        table_write_line(text_string(&line), FORMAT_TEXT, stream);
        text_release(&line);
    }
}

void summary_print_hottest(const struct profile *profile, const char *path, FILE *stream)
{
    struct event_columns columns = event_columns_make(&profile, NULL, 1, true);
    struct report report = report_of_columns(&columns);
    report.top = HOTTEST_SHOWN;
    report_add_hottest(&report, report_usual_order(profile));
    if (report_finds_well_known(&report)) {
        report_add_well_known_apart(&report);
        report_add_interrupts(&report);
    }
    struct report_layout layout = {
        .row_heading = "Symbol", .has_self = true, .colour = terminal_has_colour(stream)};
    report_write_table(&report, &layout, FORMAT_TEXT, stream);
    if (report.explains_interrupts) {
        table_write_line(other_interrupt_explanation, FORMAT_TEXT, stream);
    }
    report_release(&report);
    print_totals(&columns, stream);
    event_columns_release(&columns);
    struct text finding = {0};
    if (doctor_top_finding(profile, &finding)) {
        if (path) {
            text_add_format(&finding, " See: profile doctor %s", path);
        }
        table_write_line(text_string(&finding), FORMAT_TEXT, stream);
    }
    text_release(&finding);
    /* What follows goes to standard error, and should follow where both go to one place. */
    fflush(stream);
}
