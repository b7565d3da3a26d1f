#include "analyzer/report/table.h"

#include "analyzer/output/percent.h"
#include "analyzer/output/row_names.h"
#include "analyzer/query/run_time.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct report_table {
    const struct report *report;
    const struct report_layout *layout;
    enum format format;
    struct run_time *times; /* of each profile */
    struct table table;
};

enum figure_kind {
    FIGURE_PERCENT,
    FIGURE_INTERVAL,
    FIGURE_COUNT,
    FIGURE_RATIO,
};

/* A column of one profile. */
struct figure {
    const char *heading; /* for people; NULL to leave it out */
    const char *key;     /* in CSV; NULL to leave it out */
    bool shown;
    bool side_by_side;  /* also where several profiles share the table */
    bool beside_events; /* also where the events of one input do */
    enum figure_kind kind;
    double percent;
    uint64_t count;
    const char *heading_end;
};

static void add_heading(struct report_table *out, size_t profile, const struct figure *figure)
{
    bool several = out->report->profile_count > 1;
    const char *label = out->report->columns->labels.items[profile];
    if (out->format == FORMAT_CSV) {
        /* A single input's counted event has the same keys, whatever was recorded with it. */
        bool plain = profile == 0 && out->report->columns->input_count == 1;
        table_column(&out->table, ALIGN_RIGHT, "%s%s%s", plain ? "" : label, plain ? "" : " ",
                     figure->key);
    } else if (several && figure->key && strcmp(figure->key, "share") == 0) {
        const struct event *event = profile_event(out->report->profiles[profile]);
        table_column(&out->table, ALIGN_RIGHT, "%s%s", label,
                     event_is_wall(event)   ? " (wall)"
                     : event_is_wait(event) ? " (off-CPU)"
                                            : "");
    } else {
        table_column(&out->table, ALIGN_RIGHT, "%s%s", figure->heading,
                     figure->heading_end ? figure->heading_end : "");
    }
}

static void add_value(struct report_table *out, const struct share *share,
                      const struct figure *figure)
{
    struct table *table = &out->table;
    bool csv = out->format == FORMAT_CSV;
    if (share->unavailable || (figure->kind == FIGURE_RATIO && isnan(figure->percent))) {
        table_cell(table, "n/a");
    } else if (figure->kind == FIGURE_INTERVAL) {
        /* Rounded outwards, so that it is never narrower than it is. */
        table_cell(table, "%.1f-%.1f%%", floor(share->low * 10) / 10, ceil(share->high * 10) / 10);
    } else if (figure->kind == FIGURE_COUNT && csv) {
        table_cell(table, "%" PRIu64, figure->count);
    } else if (figure->kind == FIGURE_COUNT) {
        table_cell(table, "%s", grouped(figure->count).digits);
    } else if (csv) {
        table_real(table, figure->percent);
    } else if (figure->kind == FIGURE_RATIO) {
        table_cell(table, "%.2f", figure->percent);
    } else {
        table_cell(table, "%s", percent_text(figure->percent).digits);
    }
}

/* For an event with a fixed period, unless the column of samples says the same. */
static bool shows_count(const struct report_table *out, size_t column)
{
    const struct profile *profile = out->report->profiles[column];
    const struct event *event = profile_event(profile);
    struct value total = profile_total(profile);
    return event->frequency == 0 && strcmp(event->unit.name, "events") == 0 &&
           (out->report->profile_count > 1 || total.weight != total.samples);
}

/* Adds a profile's headings where `row` is NULL, and else its figures in that row. */
static void add_figures(struct report_table *out, size_t profile, const struct report_row *row)
{
    const struct report_cell *cell = row ? &row->cells[profile] : &(struct report_cell){0};
    const struct share *share = &cell->share;
    const struct report_layout *layout = out->layout;
    const struct event *event = profile_event(out->report->profiles[profile]);
    const struct run_time *time = &out->times[profile];
    bool csv = out->format == FORMAT_CSV;
    /* Self says nothing off-CPU, where every stack ends in the scheduler. */
    bool has_self = layout->has_self && (csv || !event_is_wait(event));
    bool wall = event_is_wall(event);
    bool has_ipc = report_has_ipc(out->report, profile);
    const struct figure figures[] = {
        {"Self", NULL, has_self, .percent = share->self_percent, .beside_events = true},
        {"Direct", NULL, layout->has_direct, .percent = cell->direct_percent},
        {"Total", "share", true, true, .percent = share->percent},
        {"Running", "running_share", wall, true, .percent = share->state_percents[STATE_RUNNING]},
        {"Runnable", "runnable_share", wall, true,
         .percent = share->state_percents[STATE_RUNNABLE]},
        {"Blocked", "blocked_share", wall, true, .percent = share->state_percents[STATE_BLOCKED]},
        {"95% interval", NULL, !wall, .kind = FIGURE_INTERVAL},
        {NULL, "low", true, .percent = share->low},
        {NULL, "high", true, .percent = share->high},
        {NULL, "self_share", has_self, .percent = share->self_percent},
        {NULL, "direct_share", layout->has_direct, .percent = cell->direct_percent},
        {"Of busy", "busy_share", time->whole_cpus, true, .percent = share->busy_percent},
        {"Of all time", "time_share", !isnan(run_time_share(time, 100)), true,
         .percent = run_time_share(time, share->busy_percent)},
        {"Of ", "within", layout->within != NULL, .percent = cell->within_percent,
         .heading_end = layout->within},
        {wall ? "Wall " : "Off-CPU ", NULL,
         event_is_wait(event) && event->unit.kind != UNIT_SAMPLES, .kind = FIGURE_COUNT,
         .count = share->weight, .heading_end = event->unit.name},
        {"Count", NULL, shows_count(out, profile), .kind = FIGURE_COUNT, .count = share->weight,
         .beside_events = true},
        {"IPC", "ipc", has_ipc, true, .kind = FIGURE_RATIO,
         .percent = has_ipc && row ? report_ipc(out->report, row, profile) : NAN},
        {"Samples", "samples", true, .kind = FIGURE_COUNT, .count = share->samples},
        {NULL, "self", has_self, .kind = FIGURE_COUNT, .count = share->self},
        {NULL, "weight", true, .kind = FIGURE_COUNT, .count = share->weight},
    };
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        bool fits = out->report->profile_count == 1 || figure->side_by_side ||
                    (figure->beside_events && out->report->columns->input_count == 1);
        if (!figure->shown || !(csv ? figure->key != NULL : figure->heading && fits)) {
            continue;
        }
        if (row) {
            add_value(out, share, figure);
        } else {
            add_heading(out, profile, figure);
        }
    }
}

static void add_all_figures(struct report_table *out, const struct report_row *row)
{
    for (size_t i = 0; i < out->report->profile_count; i++) {
        add_figures(out, i, row);
    }
}

static void add_part(struct report_table *out, const struct report_row *row)
{
    const char *heading = out->layout->part_heading;
    if (heading && row) {
        table_cell(&out->table, "%s", row->part ? row->part : "");
    } else if (heading) {
        table_column(&out->table, ALIGN_LEFT, "%s", out->format == FORMAT_CSV ? "part" : heading);
    }
}

/* On a terminal the name comes last, where its length disturbs nothing. */
static void lay_out_text(struct report_table *out)
{
    add_all_figures(out, NULL);
    add_part(out, NULL);
    table_column(&out->table, ALIGN_LEFT, "%s", out->layout->row_heading);
    for (size_t i = 0; i < out->report->rows.count; i++) {
        const struct report_row *row = &out->report->rows.items[i];
        add_all_figures(out, row);
        add_part(out, row);
        struct name_list matched = report_row_matches(out->report, row);
        /* With one profile, the Direct column says this. */
        bool direct = row->direct && out->report->profile_count > 1;
        table_name_cell(&out->table, row->name, row->kernel, direct ? "direct" : NULL, &matched);
        table_style_row(&out->table, STYLE_PLAIN, row->after_gap);
        free(matched.names.items);
    }
}

static bool any_matches(const struct report *report)
{
    bool any = false;
    for (size_t i = 0; i < report->rows.count && !any; i++) {
        struct name_list matched = report_row_matches(report, &report->rows.items[i]);
        any = matched_adds(&matched, report->rows.items[i].name);
        free(matched.names.items);
    }
    return any;
}

static void lay_out_name_first(struct report_table *out)
{
    bool csv = out->format == FORMAT_CSV;
    bool has_matches = csv || any_matches(out->report);
    table_column(&out->table, ALIGN_LEFT, "%s", csv ? "name" : out->layout->row_heading);
    add_part(out, NULL);
    add_all_figures(out, NULL);
    if (has_matches) {
        table_column(&out->table, ALIGN_LEFT, "%s", csv ? "matched" : "Found as");
    }
    for (size_t i = 0; i < out->report->rows.count; i++) {
        const struct report_row *row = &out->report->rows.items[i];
        table_cell(&out->table, "%s", row->name);
        add_part(out, row);
        add_all_figures(out, row);
        if (has_matches) {
            struct name_list matched = report_row_matches(out->report, row);
            table_matched_cell(&out->table, &matched, row->name, out->format);
            free(matched.names.items);
        }
    }
}

void report_write_table(const struct report *report, const struct report_layout *layout,
                        enum format format, FILE *stream)
{
    struct report_table out = {report, layout, format,
                               memory_new(report->profile_count, sizeof *out.times),
                               .table.colour = layout->colour};
    for (size_t i = 0; i < report->profile_count; i++) {
        out.times[i] = run_time_of(report->profiles[i]);
    }
    (format == FORMAT_TEXT ? lay_out_text : lay_out_name_first)(&out);
    table_write(&out.table, format, stream);
    table_release(&out.table);
    free(out.times);
}
