#include "analyzer/report/ranking.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/sampled.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct report report_of_columns(const struct event_columns *columns)
{
    return (struct report){columns->profiles.items, columns->profiles.count, .columns = columns};
}

bool report_has_ipc(const struct report *report, size_t column)
{
    return report->columns && event_columns_instructions_for(report->columns, column) != SIZE_MAX;
}

double report_ipc(const struct report *report, const struct report_row *row, size_t column)
{
    const struct share *cycles = &row->cells[column].share;
    const struct share *instructions =
        &row->cells[event_columns_instructions_for(report->columns, column)].share;
    return instructions_per_cycle((struct value){instructions->samples, instructions->weight},
                                  (struct value){cycles->samples, cycles->weight});
}

struct report_row *report_add_row(struct report *report, const char *name)
{
    struct report_cell *cells = memory_new(report->profile_count, sizeof *cells);
    for (size_t i = 0; i < report->profile_count; i++) {
        cells[i].direct_percent = NAN;
        cells[i].within_percent = NAN;
    }
    ARRAY_PUSH(report->rows, {.name = string_copy(name), .cells = cells});
    return &report->rows.items[report->rows.count - 1];
}

struct name_list report_row_matches(const struct report *report, const struct report_row *row)
{
    struct name_list all = {0};
    for (size_t i = 0; i < report->profile_count; i++) {
        name_list_add(&all, &row->cells[i].share.matched);
    }
    name_list_tidy(&all);
    return all;
}

void report_release(struct report *report)
{
    for (size_t i = 0; i < report->rows.count; i++) {
        struct report_row *row = &report->rows.items[i];
        for (size_t j = 0; j < report->profile_count; j++) {
            share_release(&row->cells[j].share);
        }
        free(row->cells);
        free(row->name);
        free(row->part);
    }
    free(report->rows.items);
    for (size_t i = 0; report->subject && i < report->profile_count; i++) {
        share_release(&report->subject[i]);
    }
    free(report->subject);
}

void ranking_construct(struct ranking *ranking, struct report *report, size_t key_count)
{
    *ranking = (struct ranking){report, key_count,
                                memory_new(report->profile_count, sizeof *ranking->columns)};
    for (size_t i = 0; i < report->profile_count; i++) {
        const struct profile *profile = report->profiles[i];
        struct ranking_column *column = &ranking->columns[i];
        column->counts = memory_new(key_count, sizeof *column->counts);
        column->idle = selection_idle(profile);
        for (size_t j = 0; j < profile->rows.count; j++) {
            share_counts_add(&column->whole, profile, j, true, column->idle);
        }
    }
}

void ranking_destruct(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->report->profile_count; i++) {
        free(ranking->columns[i].counts);
        free(ranking->columns[i].idle);
    }
    free(ranking->columns);
}

static struct count *count_busy(const struct aggregate *aggregate, struct aggregate_scope scope,
                                const bool *idle)
{
    size_t stack_count = aggregate->profile->stacks.count;
    bool *left_out = memory_new(stack_count, sizeof *left_out);
    for (size_t i = 0; i < stack_count; i++) {
        left_out[i] = idle[i] || (scope.left_out && scope.left_out[i]);
    }
    scope.left_out = left_out;
    struct count *counts = aggregate_count(aggregate, scope);
    free(left_out);
    return counts;
}

void ranking_count(struct ranking *ranking, size_t column, uint32_t *keys,
                   struct aggregate_scope scope)
{
    const struct profile *profile = ranking->report->profiles[column];
    const bool *idle = ranking->columns[column].idle;
    struct aggregate aggregate =
        aggregate_make(profile, keys, ranking->key_count, AGGREGATE_ENDING);
    struct count *self = aggregate_count(&aggregate, scope);
    aggregate = aggregate_make(profile, keys, ranking->key_count, AGGREGATE_HOLDING);
    struct count *total = aggregate_count(&aggregate, scope);
    struct count *busy = idle ? count_busy(&aggregate, scope, idle) : NULL;
    for (size_t key = 0; key < ranking->key_count; key++) {
        ranking->columns[column].counts[key] =
            (struct share_counts){total[key], self[key], busy ? busy[key] : (struct count){0}};
    }
    free(busy);
    free(total);
    free(self);
    aggregate_release(&aggregate);
}

static double largest(const struct ranking *ranking, uint32_t key, bool self)
{
    double most = 0;
    for (size_t i = 0; i < ranking->report->profile_count; i++) {
        const struct ranking_column *column = &ranking->columns[i];
        struct count count = self ? column->counts[key].self : column->counts[key].total;
        most = fmax(most, count_proportion(count, column->whole.total));
    }
    return most;
}

double ranking_total(const struct ranking *ranking, uint32_t key)
{
    return largest(ranking, key, false);
}

double ranking_self(const struct ranking *ranking, uint32_t key)
{
    return largest(ranking, key, true);
}

static bool was_sampled(const struct ranking *ranking, uint32_t key)
{
    for (size_t i = 0; i < ranking->report->profile_count; i++) {
        if (ranking->columns[i].counts[key].total.samples > 0) {
            return true;
        }
    }
    return false;
}

static int best_first(const void *one, const void *other)
{
    const struct candidate *first = one;
    const struct candidate *second = other;
    for (size_t i = 0; i < COUNT_OF(first->sort_keys); i++) {
        if (first->sort_keys[i] != second->sort_keys[i]) {
            return first->sort_keys[i] > second->sort_keys[i] ? -1 : 1;
        }
    }
    return strverscmp(first->name, second->name);
}

static int highest_priority_first(const void *one, const void *other)
{
    const struct candidate *first = one;
    const struct candidate *second = other;
    if (first->priority != second->priority) {
        return first->priority > second->priority ? -1 : 1;
    }
    return best_first(one, other);
}

struct report_row *ranking_add_rows(struct ranking *ranking, struct shortlist *shortlist)
{
    struct report *report = ranking->report;
    struct candidate *candidates = shortlist->candidates.items;
    size_t count = 0;
    for (size_t i = 0; i < shortlist->candidates.count; i++) {
        if (was_sampled(ranking, candidates[i].key)) {
            candidates[count++] = candidates[i];
        }
    }
    if (report->top > 0 && count > report->top) {
        qsort(candidates, count, sizeof *candidates, highest_priority_first);
        report->left_out += count - report->top;
        count = report->top;
    }
    if (count > 1) {
        qsort(candidates, count, sizeof *candidates, best_first);
    }
    shortlist->candidates.count = count;

    size_t first = report->rows.count;
    ARRAY_RESERVE(report->rows, first + shortlist->candidates.count);
    for (size_t i = 0; i < shortlist->candidates.count; i++) {
        struct report_row *row = report_add_row(report, candidates[i].name);
        for (size_t j = 0; j < report->profile_count; j++) {
            const struct ranking_column *column = &ranking->columns[j];
            row->cells[j].share =
                share_from_counts(column->counts[candidates[i].key], column->whole);
        }
    }
    return report->rows.items + first;
}

static void add_matches(struct report_row **row_of_function,
                        const struct function_index *function_index, size_t column)
{
    const struct profile *profile = function_index->profiles[column];
    bool *sampled = sampled_symbols(profile);
    for (size_t frame = 0; frame < profile->frames.count; frame++) {
        struct report_row *row = row_of_function[function_index->of_frame[column][frame]];
        if (row && sampled[frame]) {
            ARRAY_PUSH(row->cells[column].share.matched.names,
                       profile_string(profile, profile->frames.items[frame].name));
        }
    }
    free(sampled);
}

struct report_row *ranking_add_functions(struct ranking *ranking, struct shortlist *shortlist,
                                         const struct function_index *function_index)
{
    struct report_row *rows = ranking_add_rows(ranking, shortlist);
    struct report_row **row_of_function =
        memory_new(ranking->key_count, sizeof(struct report_row *));
    for (size_t i = 0; i < shortlist->candidates.count; i++) {
        uint32_t function = shortlist->candidates.items[i].key;
        row_of_function[function] = &rows[i];
        rows[i].kernel = function_index->functions.items[function].kernel;
    }
    for (size_t column = 0; column < function_index->profile_count; column++) {
        add_matches(row_of_function, function_index, column);
        const char *blind = kernel_blindness(function_index->profiles[column]);
        for (size_t i = 0; i < shortlist->candidates.count; i++) {
            struct share *share = &rows[i].cells[column].share;
            name_list_tidy(&share->matched);
            if (blind && share->samples == 0 &&
                (rows[i].kernel || group_knows_kernel_name(rows[i].name))) {
                share_set_unavailable(share, blind);
            }
        }
    }
    free(row_of_function);
    return rows;
}
