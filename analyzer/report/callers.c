/* The rows about one function: its callers, its callees and its lines. */
#include "analyzer/query/near_name.h"
#include "analyzer/query/sampled.h"
#include "analyzer/report/ranking.h"
#include "model/base/text.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_RELATIVE = 0.01; /* for `drops_minor` */

/* The function, in one profile. */
struct subject {
    struct selection selection;
    bool *outside; /* for each stack */
    struct count count;
    struct count *direct; /* for each relative */
};

static void free_subjects(struct subject *subjects, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        selection_release(&subjects[i].selection);
        free(subjects[i].outside);
        free(subjects[i].direct);
    }
    free(subjects);
}

static void measure_subject(struct subject *subject, const struct profile *profile)
{
    subject->outside = selection_outside(&subject->selection, profile);
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (subject->selection.holds[profile->rows.items[i].stack]) {
            count_add(&subject->count, count_of_row(profile, i));
        }
    }
}

static struct subject *find_subjects(struct report *report, const char *name, struct error *err)
{
    struct selection *selections =
        selections_make(report->profiles, report->profile_count, (struct query){.text = name}, err);
    if (!selections) {
        return NULL;
    }
    struct subject *subjects = memory_new(report->profile_count, sizeof *subjects);
    report->subject = memory_new(report->profile_count, sizeof *report->subject);
    bool found = false;
    for (size_t i = 0; i < report->profile_count; i++) {
        subjects[i].selection = selections[i];
        report->subject[i] = share_of_selection(report->profiles[i], &selections[i]);
        measure_subject(&subjects[i], report->profiles[i]);
        found |= subjects[i].count.weight > 0;
    }
    free(selections);
    if (found) {
        return subjects;
    }
    const char *reason = subjects[0].selection.unavailable;
    error_set(err, "no sample holds %s%s%s", name, reason ? ": " : "", reason ? reason : "");
    error_remedy(err, "To see the names that there are, use --top 0 or --match REGEX.");
    for (size_t i = 0; i < report->profile_count; i++) {
        const char *near = near_name(report->profiles[i], name);
        if (near) {
            error_remedy(err, "Did you mean %s?", near);
        }
    }
    free_subjects(subjects, report->profile_count);
    return NULL;
}

static void fill_cells(struct report_row *rows, const struct shortlist *shortlist,
                       const struct ranking *ranking, const struct subject *subjects)
{
    for (size_t i = 0; i < shortlist->candidates.count; i++) {
        uint32_t key = shortlist->candidates.items[i].key;
        for (size_t j = 0; j < ranking->report->profile_count; j++) {
            const struct ranking_column *column = &ranking->columns[j];
            struct report_cell *cell = &rows[i].cells[j];
            if (subjects[j].selection.unavailable) {
                share_set_unavailable(&cell->share, subjects[j].selection.unavailable);
            }
            if (cell->share.unavailable) {
                continue;
            }
            cell->within_percent =
                100 * count_proportion(column->counts[key].total, subjects[j].count);
            if (subjects[j].direct) {
                cell->direct_percent =
                    100 * count_proportion(subjects[j].direct[key], column->whole.total);
            }
        }
        rows[i].direct = subjects[0].direct && shortlist->candidates.items[i].sort_keys[0] > 0;
    }
}

/* Counts each sample under the stack that called the function. With recursion, that is the caller
 * of its innermost run of frames. */
static void count_callers(struct ranking *ranking, const struct function_index *function_index,
                          size_t column, struct subject *subject)
{
    const struct profile *profile = function_index->profiles[column];
    const bool *named = subject->selection.named;
    uint32_t *keys = function_index_keys(function_index, column);
    uint32_t *caller = memory_new(profile->stacks.count, sizeof *caller);
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        uint32_t parent = profile->stacks.items[stack].parent;
        caller[stack] = named[stack] && !named[parent] ? parent : caller[parent];
        keys[stack] = named[stack] ? NO_KEY : keys[stack];
    }
    ranking_count(ranking, column, keys,
                  (struct aggregate_scope){.left_out = subject->outside, .moved = caller});
    free(caller);
    subject->direct = memory_new(ranking->key_count, sizeof *subject->direct);
    for (size_t key = 0; key < ranking->key_count; key++) {
        struct share_counts *counts = &ranking->columns[column].counts[key];
        subject->direct[key] = counts->self;
        counts->self = (struct count){0};
    }
}

static void count_callees(struct ranking *ranking, const struct function_index *function_index,
                          size_t column, struct subject *subject)
{
    const struct profile *profile = function_index->profiles[column];
    const struct selection *selection = &subject->selection;
    uint32_t *keys = function_index_keys(function_index, column);
    uint32_t *direct_keys = function_index_keys(function_index, column);
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        if (!selection->holds[stack] || selection->named[stack]) {
            keys[stack] = NO_KEY;
        }
        bool direct = selection->named[profile->stacks.items[stack].parent];
        direct_keys[stack] = direct ? keys[stack] : NO_KEY;
    }
    struct aggregate_scope scope = {.left_out = subject->outside};
    ranking_count(ranking, column, keys, scope);
    struct aggregate aggregate =
        aggregate_make(profile, direct_keys, ranking->key_count, AGGREGATE_HOLDING);
    subject->direct = aggregate_count(&aggregate, scope);
    aggregate_release(&aggregate);
}

/* Each function's least distance from the subject. It breaks ties, so that a chain of calls with
 * equal shares is listed in calling order. */
static uint32_t *least_depths(const struct function_index *function_index,
                              const struct subject *subjects, bool of_callers)
{
    uint32_t *least = memory_new(function_index->functions.count, sizeof *least);
    for (size_t i = 0; i < function_index->profile_count; i++) {
        const struct profile *profile = function_index->profiles[i];
        const struct stack *stacks = profile->stacks.items;
        const bool *named = subjects[i].selection.named;
        /* 1 at the function, and 0 where it is not reached. */
        uint32_t *depths = memory_new(profile->stacks.count, sizeof *depths);
        for (size_t step = 1; step < profile->stacks.count; step++) {
            size_t stack = of_callers ? profile->stacks.count - step : step;
            uint32_t *above = &depths[stacks[stack].parent];
            if (named[stack] || (!of_callers && *above)) {
                depths[stack] = named[stack] ? 1 : *above + 1;
            }
            uint32_t depth = depths[stack];
            if (of_callers && depth && (!*above || depth + 1 < *above)) {
                *above = depth + 1;
            }
            uint32_t *known = &least[function_index->of_frame[i][stacks[stack].frame]];
            *known = depth && (!*known || depth < *known) ? depth : *known;
        }
        free(depths);
    }
    return least;
}

static void rank_relatives(struct shortlist *shortlist, const struct ranking *ranking,
                           const struct function_index *function_index,
                           const struct subject *subjects, bool of_callers)
{
    struct report *report = ranking->report;
    uint32_t *depths = least_depths(function_index, subjects, of_callers);
    for (uint32_t key = 0; key < ranking->key_count; key++) {
        bool direct = false;
        double within = 0;
        for (size_t i = 0; i < report->profile_count; i++) {
            /* One stack that lacks a frame does not make a distant function a direct one. */
            struct count total = ranking->columns[i].counts[key].total;
            direct |= count_proportion(subjects[i].direct[key], total) >= 0.5;
            within = fmax(within, count_proportion(total, subjects[i].count));
        }
        if (report->drops_minor && within > 0 && within < LEAST_RELATIVE) {
            report->left_out++;
        } else {
            ARRAY_PUSH(shortlist->candidates, {key,
                                               function_index->functions.items[key].name,
                                               {direct, within, -(double)depths[key]},
                                               0});
        }
    }
    free(depths);
}

static bool add_relatives(struct report *report, const char *name, bool of_callers,
                          struct error *err)
{
    struct subject *subjects = find_subjects(report, name, err);
    if (!subjects) {
        return false;
    }
    struct function_index function_index;
    function_index_construct(&function_index, report->profiles, report->profile_count);
    struct ranking ranking;
    ranking_construct(&ranking, report, function_index.functions.count);
    for (size_t i = 0; i < report->profile_count; i++) {
        (of_callers ? count_callers : count_callees)(&ranking, &function_index, i, &subjects[i]);
    }
    struct shortlist shortlist = {0};
    rank_relatives(&shortlist, &ranking, &function_index, subjects, of_callers);
    fill_cells(ranking_add_functions(&ranking, &shortlist, &function_index), &shortlist, &ranking,
               subjects);
    free(shortlist.candidates.items);
    ranking_destruct(&ranking);
    function_index_destruct(&function_index);
    free_subjects(subjects, report->profile_count);
    return true;
}

bool report_add_callers(struct report *report, const char *name, struct error *err)
{
    return add_relatives(report, name, true, err);
}

bool report_add_callees(struct report *report, const char *name, struct error *err)
{
    return add_relatives(report, name, false, err);
}

/* Gives each of the function's frames the key of its source line. */
static uint32_t *key_lines(const struct profile *profile, const struct subject *subject,
                           struct string_set *lines, bool *has_lines)
{
    uint32_t *keys = memory_new(profile->stacks.count, sizeof *keys);
    bool *sampled = sampled_stacks(profile);
    struct text label = {0};
    for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
        keys[stack] = NO_KEY;
        if (stack == STACK_EMPTY || !sampled[stack] || !subject->selection.named[stack]) {
            continue;
        }
        const struct frame *frame = profile_leaf(profile, stack);
        text_truncate(&label, 0);
        if (frame->line > 0) {
            text_add_format(&label, "%s:%u", profile_string(profile, frame->file), frame->line);
            *has_lines = true;
        } else {
            text_add_string(&label, "[no line]");
        }
        keys[stack] = string_set_add(lines, label.bytes, label.length);
    }
    text_release(&label);
    free(sampled);
    return keys;
}

bool report_add_lines(struct report *report, const char *name, struct error *err)
{
    struct subject *subjects = find_subjects(report, name, err);
    if (!subjects) {
        return false;
    }
    struct string_set lines = {0};
    bool any_lines = false;
    uint32_t **keys = memory_new(report->profile_count, sizeof *keys);
    for (size_t i = 0; i < report->profile_count; i++) {
        bool has_lines = false;
        keys[i] = key_lines(report->profiles[i], &subjects[i], &lines, &has_lines);
        if (!has_lines && subjects[i].count.samples > 0) {
            subjects[i].selection.unavailable = "the profile has no source lines for it";
        }
        any_lines |= has_lines;
    }
    struct ranking ranking;
    ranking_construct(&ranking, report, lines.strings.count);
    for (size_t i = 0; i < report->profile_count; i++) {
        ranking_count(&ranking, i, keys[i], (struct aggregate_scope){0});
    }
    struct shortlist shortlist = {0};
    for (uint32_t key = 0; key < lines.strings.count; key++) {
        ARRAY_PUSH(shortlist.candidates,
                   {key, lines.strings.items[key].bytes, {ranking_total(&ranking, key)}, 0});
    }
    fill_cells(ranking_add_rows(&ranking, &shortlist), &shortlist, &ranking, subjects);
    free(shortlist.candidates.items);
    ranking_destruct(&ranking);
    free(keys);
    string_set_release(&lines);
    free_subjects(subjects, report->profile_count);
    if (!any_lines) {
        error_set(err, "there are no source lines for %s", name);
        return error_remedy(err, "Build it with -g, or install its debug symbols, and record to "
                                 ".svg or .pb.gz: folded stacks keep no lines.");
    }
    return true;
}
