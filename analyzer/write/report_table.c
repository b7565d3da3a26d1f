#include "analyzer/write/report_table.h"

#include "analyzer/write/percent.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MATCHES_SHOWN = 3
};

struct page {
    const struct report *report;
    const struct report_layout *layout;
    struct table table;
    bool has_busy;
    bool has_matches;
};

void matched_text(const struct name_list *matched, const char *own, struct text *text)
{
    size_t count = matched->names.count;
    if (count == 1) {
        const char *only = matched->names.items[0];
        size_t length = strlen(only);
        if (strncmp(only, own, length) == 0 &&
            (!own[length] || strcmp(own + length, KERNEL_SUFFIX) == 0)) {
            return;
        }
    }
    for (size_t i = 0; i < count && i < MATCHES_SHOWN; i++) {
        text_add_format(text, "%s%s", i > 0 ? ", " : "", matched->names.items[i]);
    }
    if (count > MATCHES_SHOWN) {
        text_add_format(text, " and %zu more", count - MATCHES_SHOWN);
    }
}

/* What the row's name was found as, in any profile. */
static struct text row_matches(const struct report *report, const struct report_row *row)
{
    struct name_list all = {0};
    for (size_t i = 0; i < report->profile_count; i++) {
        const struct name_list *matched = &row->cells[i].share.matched;
        for (size_t j = 0; j < matched->names.count; j++) {
            ARRAY_PUSH(all.names, matched->names.items[j]);
        }
    }
    name_list_tidy(&all);
    struct text text = {0};
    matched_text(&all, row->name, &text);
    free(all.names.items);
    return text;
}

static void add_percent(struct table *table, double percent)
{
    table_cell(table, "%s", percent_text(percent).digits);
}

static void head_one_profile(struct page *page)
{
    const struct origin *origin = &page->report->profiles[0]->origin;
    struct table *table = &page->table;
    if (page->layout->has_self) {
        table_column(table, ALIGN_RIGHT, "Self");
    }
    if (page->layout->has_direct) {
        table_column(table, ALIGN_RIGHT, "Direct");
    }
    table_column(table, ALIGN_RIGHT, "Total");
    table_column(table, ALIGN_RIGHT, "95%% interval");
    if (page->has_busy) {
        table_column(table, ALIGN_RIGHT, "Of busy");
    }
    if (page->layout->within) {
        table_column(table, ALIGN_RIGHT, "Of %s", page->layout->within);
    }
    if (origin->off_cpu) {
        table_column(table, ALIGN_RIGHT, "Off-CPU %s", origin->unit);
    }
    table_column(table, ALIGN_RIGHT, "Samples");
}

static void fill_one_profile(struct page *page, const struct report_cell *cell)
{
    const struct share *share = &cell->share;
    struct table *table = &page->table;
    if (page->layout->has_self) {
        add_percent(table, share->self_percent);
    }
    if (page->layout->has_direct) {
        add_percent(table, cell->direct_percent);
    }
    add_percent(table, share->percent);
    if (share->unavailable) {
        table_cell(table, "n/a");
    } else {
        /* Rounded outwards, so that it is never narrower than it is. */
        table_cell(table, "%.1f-%.1f%%", floor(share->low * 10) / 10, ceil(share->high * 10) / 10);
    }
    if (page->has_busy) {
        add_percent(table, share->busy_percent);
    }
    if (page->layout->within) {
        add_percent(table, cell->within_percent);
    }
    if (page->report->profiles[0]->origin.off_cpu) {
        table_cell(table, "%s", share->unavailable ? "n/a" : grouped(share->weight).digits);
    }
    table_cell(table, "%s", share->unavailable ? "n/a" : grouped(share->samples).digits);
}

static void head_figures(struct page *page)
{
    if (page->report->profile_count == 1) {
        head_one_profile(page);
        return;
    }
    for (size_t i = 0; i < page->report->profile_count; i++) {
        bool off_cpu = page->report->profiles[i]->origin.off_cpu;
        table_column(&page->table, ALIGN_RIGHT, "%s%s", page->layout->files[i],
                     off_cpu ? " (off-CPU)" : "");
        if (page->has_busy) {
            table_column(&page->table, ALIGN_RIGHT, "of busy");
        }
    }
}

static void fill_figures(struct page *page, const struct report_row *row)
{
    if (page->report->profile_count == 1) {
        fill_one_profile(page, &row->cells[0]);
        return;
    }
    for (size_t i = 0; i < page->report->profile_count; i++) {
        add_percent(&page->table, row->cells[i].share.percent);
        if (page->has_busy) {
            add_percent(&page->table, row->cells[i].share.busy_percent);
        }
    }
}

/* On a terminal the name comes last, where its length disturbs nothing. */
static void lay_out_text(struct page *page)
{
    head_figures(page);
    if (page->layout->part_heading) {
        table_column(&page->table, ALIGN_LEFT, "%s", page->layout->part_heading);
    }
    table_column(&page->table, ALIGN_LEFT, "%s", page->layout->row_heading);
    for (size_t i = 0; i < page->report->rows.count; i++) {
        const struct report_row *row = &page->report->rows.items[i];
        fill_figures(page, row);
        if (page->layout->part_heading) {
            table_cell(&page->table, "%s", row->part ? row->part : "");
        }
        struct text matches = row_matches(page->report, row);
        bool marked = row->kernel && !strstr(row->name, KERNEL_SUFFIX);
        table_cell(&page->table, "%s%s%s%s%s", row->name, marked ? " [k]" : "",
                   matches.length ? "  (found " : "", text_string(&matches),
                   matches.length ? ")" : "");
        text_release(&matches);
    }
}

static void head_names(struct page *page)
{
    table_column(&page->table, ALIGN_LEFT, "%s", page->layout->row_heading);
    if (page->layout->part_heading) {
        table_column(&page->table, ALIGN_LEFT, "%s", page->layout->part_heading);
    }
}

static void fill_names(struct page *page, const struct report_row *row)
{
    table_cell(&page->table, "%s", row->name);
    if (page->layout->part_heading) {
        table_cell(&page->table, "%s", row->part ? row->part : "");
    }
}

static void lay_out_markdown(struct page *page)
{
    head_names(page);
    head_figures(page);
    if (page->has_matches) {
        table_column(&page->table, ALIGN_LEFT, "Found as");
    }
    for (size_t i = 0; i < page->report->rows.count; i++) {
        const struct report_row *row = &page->report->rows.items[i];
        fill_names(page, row);
        fill_figures(page, row);
        if (page->has_matches) {
            struct text matches = row_matches(page->report, row);
            table_cell(&page->table, "%s", text_string(&matches));
            text_release(&matches);
        }
    }
}

/* Adds the headings where `file` is given, and else the cell's figures. */
static void add_csv_figures(struct page *page, const struct report_cell *cell, const char *file)
{
    const struct share *share = &cell->share;
    const struct {
        const char *name;
        bool shown;
        bool is_count;
        uint64_t count;
        double percent;
    } figures[] = {
        {"share", true, .percent = share->percent},
        {"low", true, .percent = share->low},
        {"high", true, .percent = share->high},
        {"self_share", page->layout->has_self, .percent = share->self_percent},
        {"direct_share", page->layout->has_direct, .percent = cell->direct_percent},
        {"busy_share", page->has_busy, .percent = share->busy_percent},
        {"within", page->layout->within != NULL, .percent = cell->within_percent},
        {"samples", true, true, .count = share->samples},
        {"self", page->layout->has_self, true, .count = share->self},
        {"weight", true, true, .count = share->weight},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!figures[i].shown) {
            continue;
        }
        if (file) {
            table_column(&page->table, ALIGN_RIGHT, "%s%s%s", file, *file ? " " : "",
                         figures[i].name);
        } else if (figures[i].is_count && !share->unavailable) {
            table_cell(&page->table, "%" PRIu64, figures[i].count);
        } else {
            table_real(&page->table, share->unavailable ? NAN : figures[i].percent);
        }
    }
}

static void lay_out_csv(struct page *page)
{
    size_t count = page->report->profile_count;
    head_names(page);
    for (size_t i = 0; i < count; i++) {
        add_csv_figures(page, &(struct report_cell){0}, count > 1 ? page->layout->files[i] : "");
    }
    table_column(&page->table, ALIGN_LEFT, "matched");
    for (size_t i = 0; i < page->report->rows.count; i++) {
        const struct report_row *row = &page->report->rows.items[i];
        fill_names(page, row);
        for (size_t j = 0; j < count; j++) {
            add_csv_figures(page, &row->cells[j], NULL);
        }
        struct text matches = row_matches(page->report, row);
        table_cell(&page->table, "%s", text_string(&matches));
        text_release(&matches);
    }
}

void report_write_table(const struct report *report, const struct report_layout *layout,
                        enum format format, FILE *stream)
{
    struct page page = {.report = report, .layout = layout};
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct report_row *row = &report->rows.items[i];
        struct text matches = row_matches(report, row);
        page.has_matches |= matches.length > 0;
        text_release(&matches);
        for (size_t j = 0; j < report->profile_count; j++) {
            page.has_busy |= !isnan(row->cells[j].share.busy_percent);
        }
    }
    if (format == FORMAT_TEXT) {
        lay_out_text(&page);
    } else if (format == FORMAT_MARKDOWN) {
        lay_out_markdown(&page);
    } else {
        lay_out_csv(&page);
    }
    table_write(&page.table, format, stream);
    table_release(&page.table);
}
