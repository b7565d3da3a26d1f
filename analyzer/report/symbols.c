/* The rows for the hottest functions, and for those asked for by name. */
#include "analyzer/groups.h"
#include "analyzer/report/sheet.h"

#include <stdlib.h>
#include <string.h>

enum report_order report_usual_order(const struct profile *profile)
{
    return profile->origin.off_cpu ? ORDER_WAITS : ORDER_SELF;
}

static struct candidate judge(const struct sheet *sheet, uint32_t key,
                              const struct function *function, enum report_order order)
{
    double total = sheet_total(sheet, key);
    double self = sheet_self(sheet, key);
    /* A command's name is no function, but a sample with no other frame must show somewhere. */
    bool shown = function->code || self > 0;
    if (order == ORDER_SELF) {
        return (struct candidate){key, function->name, {shown, self, total}};
    }
    bool tells_waits_apart = order == ORDER_WAITS && !function->kernel && total < 1;
    return (struct candidate){
        key, function->name, {shown ? 1 + tells_waits_apart : 0, total, self}};
}

void report_add_hottest(struct report *report, enum report_order order)
{
    struct catalogue catalogue;
    catalogue_construct(&catalogue, report->profiles, report->profile_count);
    struct sheet sheet;
    sheet_construct(&sheet, report, catalogue.functions.count);
    for (size_t i = 0; i < report->profile_count; i++) {
        sheet_count(&sheet, i, catalogue_keys(&catalogue, i), (struct census_scope){0});
    }
    struct ranking ranking = {0};
    for (uint32_t key = 0; key < catalogue.functions.count; key++) {
        struct candidate candidate = judge(&sheet, key, &catalogue.functions.items[key], order);
        if (candidate.merits[0] > 0) {
            ARRAY_PUSH(ranking.candidates, candidate);
        }
    }
    sheet_add_functions(&sheet, &ranking, &catalogue);
    free(ranking.candidates.items);
    sheet_destruct(&sheet);
    catalogue_destruct(&catalogue);
}

static bool add_query_row(struct report *report, struct query query, struct error *err)
{
    struct report_row *row = report_add_row(report, query.text);
    for (size_t i = 0; i < report->profile_count; i++) {
        if (!share_of_query(&row->cells[i].share, report->profiles[i], query, err)) {
            return false;
        }
    }
    return true;
}

bool report_add_query(struct report *report, struct query query, struct error *err)
{
    if (!add_query_row(report, query, err)) {
        return false;
    }
    /* A name that one profile has is not mistyped. */
    struct report_cell *cells = report->rows.items[report->rows.count - 1].cells;
    bool known = query.is_regex || query.text[0] == '@';
    for (size_t i = 0; i < report->profile_count; i++) {
        known |= cells[i].share.matched.names.count > 0;
    }
    for (size_t i = 0; i < report->profile_count && !known; i++) {
        cells[i].suggestion = selection_near_name(report->profiles[i], query.text);
    }
    return true;
}

void report_add_study(struct report *report)
{
    static const char *const names[] = {"ret_from_intr", "nf_hook_slow", "napi_busy_loop"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct group *aliases = group_find(names[i]);
        bool present = false;
        for (size_t j = 0; j < report->rows.count; j++) {
            char **name = &report->rows.items[j].name;
            if (strcmp(*name, names[i]) == 0 || (aliases && group_find(*name) == aliases)) {
                free(*name);
                *name = string_copy(names[i]);
                present = true;
            }
        }
        struct error never;
        if (!present && add_query_row(report, (struct query){.text = names[i]}, &never)) {
            report->rows.items[report->rows.count - 1].kernel = true;
        }
    }
}
