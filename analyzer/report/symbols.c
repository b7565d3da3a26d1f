/* The rows for the hottest functions, and for those asked for by name. */
#include "analyzer/query/groups.h"
#include "analyzer/query/near_name.h"
#include "analyzer/report/interrupts.h"
#include "analyzer/report/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Under ORDER_OVERVIEW, a self share below this part of the largest one counts as none. */
static const double NEGLIGIBLE_SELF = 0.01;

static const char *const WELL_KNOWN[] = {DEVICE_INTERRUPT, "nf_hook_slow", "napi_busy_loop"};

enum report_order report_usual_order(const struct profile *profile)
{
    return event_is_wait(profile_event(profile)) ? ORDER_WAITS : ORDER_OVERVIEW;
}

struct priority_rules {
    const struct ranking *ranking;
    const struct function *functions;
    enum report_order order;
    uint32_t *wrapped;
    double largest_self;
};

static double priority_of(const struct priority_rules *rules, uint32_t key, double self,
                          double total)
{
    const struct function *function = &rules->functions[key];
    uint32_t callee = rules->wrapped[key];
    if (rules->order == ORDER_OVERVIEW) {
        if (self >= NEGLIGIBLE_SELF * rules->largest_self) {
            return 2;
        }
        return callee == NO_KEY ? total : 0;
    }
    if (rules->order == ORDER_WAITS && !function->kernel && total < 1) {
        return function->own && (callee == NO_KEY || !rules->functions[callee].own) ? 2 : 1;
    }
    return 0;
}

/* The functions that have rows of their own already. The caller frees it. */
static bool *find_listed(const struct report *report, const struct function_index *function_index)
{
    bool *listed = memory_new(function_index->functions.count, sizeof *listed);
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct report_row *row = &report->rows.items[i];
        char *name = string_format("%.*s", (int)name_without_mark(row->name), row->name);
        uint32_t function = 0;
        if (name[name_without_clone(name)] == '\0' &&
            function_index_find(function_index, name, row->kernel, &function)) {
            listed[function] = true;
        }
        free(name);
    }
    return listed;
}

static struct shortlist rank_functions(const struct ranking *ranking,
                                       const struct function_index *function_index,
                                       enum report_order order)
{
    struct priority_rules rules = {ranking, function_index->functions.items, order,
                                   .wrapped = function_index_echoes(function_index)};
    for (uint32_t key = 0; key < ranking->key_count; key++) {
        rules.largest_self = fmax(rules.largest_self, ranking_self(ranking, key));
    }
    bool by_self = order == ORDER_SELF || order == ORDER_OVERVIEW;
    bool *listed = find_listed(ranking->report, function_index);
    struct shortlist shortlist = {0};
    for (uint32_t key = 0; key < ranking->key_count; key++) {
        double total = ranking_total(ranking, key);
        double self = ranking_self(ranking, key);
        /* A command's name is no function, but a sample with no other frame must show somewhere. */
        if (!listed[key] && (rules.functions[key].code || self > 0)) {
            ARRAY_PUSH(shortlist.candidates, {key,
                                              rules.functions[key].name,
                                              {by_self ? self : total, by_self ? total : self},
                                              priority_of(&rules, key, self, total)});
        }
    }
    free(listed);
    free(rules.wrapped);
    return shortlist;
}

void report_add_hottest(struct report *report, enum report_order order)
{
    struct function_index function_index;
    function_index_construct(&function_index, report->profiles, report->profile_count);
    struct ranking ranking;
    ranking_construct(&ranking, report, function_index.functions.count);
    for (size_t i = 0; i < report->profile_count; i++) {
        ranking_count(&ranking, i, function_index_keys(&function_index, i),
                      (struct aggregate_scope){0});
    }
    struct shortlist shortlist = rank_functions(&ranking, &function_index, order);
    ranking_add_functions(&ranking, &shortlist, &function_index);
    free(shortlist.candidates.items);
    ranking_destruct(&ranking);
    function_index_destruct(&function_index);
}

static bool add_query_row(struct report *report, struct query query, struct error *err)
{
    size_t count = report->profile_count;
    struct selection *selections = selections_make(report->profiles, count, query, err);
    if (!selections) {
        return false;
    }
    struct report_row *row = report_add_row(report, query.text);
    for (size_t i = 0; i < count; i++) {
        row->cells[i].share = share_of_selection(report->profiles[i], &selections[i]);
        row->kernel |= query_is_name(query) && selections[i].kernel;
    }
    selections_free(selections, count);
    return true;
}

bool report_add_query(struct report *report, struct query query, struct error *err)
{
    if (!add_query_row(report, query, err)) {
        return false;
    }
    /* A name that one profile has is not mistyped. */
    struct report_row *row = &report->rows.items[report->rows.count - 1];
    row->unmatched = query_is_name(query);
    for (size_t i = 0; i < report->profile_count; i++) {
        row->unmatched &= row->cells[i].share.matched.names.count == 0;
    }
    for (size_t i = 0; i < report->profile_count && row->unmatched && !row->suggestion; i++) {
        row->suggestion = near_name(report->profiles[i], query.text);
    }
    return true;
}

/* Whether rows may be tagged [k]. If no profile marks its kernel frames, tagging a few would make
 * the rest look like user functions. */
static bool marks_kernel(const struct report *report)
{
    for (size_t i = 0; i < report->profile_count; i++) {
        if (kernel_view(report->profiles[i]) != KERNEL_UNMARKED) {
            return true;
        }
    }
    return false;
}

static void add_kernel_row(struct report *report, const char *name)
{
    struct error never;
    if (add_query_row(report, (struct query){.text = name}, &never)) {
        report->rows.items[report->rows.count - 1].kernel = marks_kernel(report);
    }
}

void report_add_well_known(struct report *report)
{
    for (size_t i = 0; i < COUNT_OF(WELL_KNOWN); i++) {
        const struct group *aliases = group_find(WELL_KNOWN[i]);
        bool present = false;
        for (size_t j = 0; j < report->rows.count; j++) {
            char **name = &report->rows.items[j].name;
            if (strcmp(*name, WELL_KNOWN[i]) == 0 || (aliases && group_find(*name) == aliases)) {
                free(*name);
                *name = string_copy(WELL_KNOWN[i]);
                present = true;
            }
        }
        if (!present) {
            add_kernel_row(report, WELL_KNOWN[i]);
        }
    }
}

void report_add_well_known_apart(struct report *report)
{
    size_t first = report->rows.count;
    for (size_t i = 0; i < COUNT_OF(WELL_KNOWN); i++) {
        add_kernel_row(report, WELL_KNOWN[i]);
    }
    report->rows.items[first].after_gap = true;
}

static bool has_other_interrupt(const struct report *report)
{
    for (size_t i = 0; i < report->profile_count; i++) {
        if (packets_arrive_by_other_interrupt(report->profiles[i])) {
            return true;
        }
    }
    return false;
}

bool report_finds_well_known(const struct report *report)
{
    struct report known = {.profiles = report->profiles, .profile_count = report->profile_count};
    report_add_well_known(&known);
    bool found = false;
    for (size_t i = 0; i < known.rows.count; i++) {
        for (size_t j = 0; j < known.profile_count; j++) {
            found |= known.rows.items[i].cells[j].share.samples > 0;
        }
    }
    report_release(&known);
    return found || has_other_interrupt(report);
}

bool report_has_kernel_frames(const struct report *report)
{
    for (size_t i = 0; i < report->profile_count; i++) {
        const struct profile *profile = report->profiles[i];
        for (size_t j = 0; j < profile->frames.count; j++) {
            if (profile->frames.items[j].kind == FRAME_KERNEL) {
                return true;
            }
        }
        if (kernel_view(profile) == KERNEL_UNMARKED) {
            return true;
        }
    }
    return false;
}

/* The position after the last row of that name; 0 if there is none. */
static size_t position_after(const struct report *report, const char *name)
{
    size_t position = report->rows.count;
    while (position > 0 && strcmp(report->rows.items[position - 1].name, name) != 0) {
        position--;
    }
    return position;
}

void report_add_interrupts(struct report *report)
{
    size_t position = position_after(report, DEVICE_INTERRUPT);
    report->explains_interrupts = position > 0 && has_other_interrupt(report);
    struct error never;
    if (report->explains_interrupts && position_after(report, ALL_INTERRUPTS) == 0 &&
        add_query_row(report, (struct query){.text = ALL_INTERRUPTS}, &never)) {
        struct report_row *rows = report->rows.items;
        struct report_row added = rows[report->rows.count - 1];
        memmove(&rows[position + 1], &rows[position],
                (report->rows.count - 1 - position) * sizeof *rows);
        rows[position] = added;
    }
}
