/* The rows for threads, CPUs and modules. */
#include "analyzer/report/ranking.h"
#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

struct parts {
    enum report_part kind;
    struct string_set labels;
    uint32_t **keys; /* for each profile: of each stack for modules, and else of each row */
};

static void label_module(const struct profile *profile, const struct frame *frame,
                         struct text *label)
{
    const char *module = profile_string(profile, frame->module);
    const char *slash = strrchr(module, '/');
    if (*module) {
        text_add_string(label, slash && slash[1] ? slash + 1 : module);
    } else if (frame->kind == FRAME_KERNEL) {
        text_add_string(label, "[kernel]");
    } else if (frame->kind == FRAME_USER) {
        text_add_string(label, NAME_UNKNOWN);
    }
}

static uint32_t *key_modules(const struct profile *profile, struct string_set *labels)
{
    uint32_t *of_frame = memory_new(profile->frames.count, sizeof *of_frame);
    struct text label = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        text_truncate(&label, 0);
        label_module(profile, &profile->frames.items[i], &label);
        of_frame[i] = label.length ? string_set_add(labels, label.bytes, label.length) : NO_KEY;
    }
    text_release(&label);
    uint32_t *keys = memory_new(profile->stacks.count, sizeof *keys);
    keys[STACK_EMPTY] = NO_KEY;
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        keys[stack] = of_frame[profile->stacks.items[stack].frame];
    }
    free(of_frame);
    return keys;
}

/* Thread ids differ between recordings, so with several profiles threads are told apart by name
 * alone. */
static uint32_t *key_rows(const struct profile *profile, struct parts *parts, bool with_ids)
{
    uint32_t *root_names = memory_new(profile->stacks.count, sizeof *root_names);
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        uint32_t parent = profile->stacks.items[stack].parent;
        root_names[stack] =
            parent == STACK_EMPTY ? profile_leaf(profile, stack)->name : root_names[parent];
    }
    uint32_t *keys = memory_new(profile->rows.count, sizeof *keys);
    struct text label = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        text_truncate(&label, 0);
        if (parts->kind == PART_THREAD && root_names[row->stack]) {
            text_add_string(&label, profile_string(profile, root_names[row->stack]));
            if (with_ids && row->tid != 0) {
                text_add_format(&label, " (%d)", row->tid);
            }
        } else if (parts->kind == PART_CPU && row->cpu != NO_CPU) {
            text_add_format(&label, "CPU %d", row->cpu);
        } else {
            text_add_string(&label, NAME_UNKNOWN);
        }
        keys[i] = string_set_add(&parts->labels, label.bytes, label.length);
    }
    text_release(&label);
    free(root_names);
    return keys;
}

/* `selection` is NULL for all samples. */
static void count_parts(struct ranking *ranking, const struct parts *parts, size_t column,
                        const struct selection *selection)
{
    const struct profile *profile = ranking->report->profiles[column];
    if (parts->kind == PART_MODULE) {
        uint32_t *keys = memory_new(profile->stacks.count, sizeof *keys);
        for (size_t stack = 0; stack < profile->stacks.count; stack++) {
            bool counts = !selection || selection->holds[stack];
            keys[stack] = counts ? parts->keys[column][stack] : NO_KEY;
        }
        bool *outside = selection ? selection_outside(selection, profile) : NULL;
        ranking_count(ranking, column, keys, (struct aggregate_scope){.left_out = outside});
        free(outside);
        return;
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        if (!selection || selection->holds[row->stack]) {
            share_counts_add(&ranking->columns[column].counts[parts->keys[column][i]], profile, i,
                             !selection || selection->named[row->stack],
                             ranking->columns[column].idle);
        }
    }
}

/* Why the profile cannot be divided so, or NULL. */
static const char *why_indivisible(const struct profile *profile, enum report_part kind)
{
    for (size_t i = 0; kind == PART_CPU && i < profile->rows.count; i++) {
        if (profile->rows.items[i].cpu != NO_CPU) {
            return NULL;
        }
    }
    for (size_t i = 0; kind == PART_MODULE && i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (frame->module || frame->kind == FRAME_KERNEL) {
            return NULL;
        }
    }
    if (kind == PART_THREAD) {
        return NULL;
    }
    return kind == PART_CPU ? "the input does not say on which CPU a sample fell"
                            : "the input does not say in which file a function is";
}

static void add_part_rows(struct ranking *ranking, const struct ranking *wholes,
                          const struct parts *parts, const struct query *query,
                          const struct selection *selections)
{
    struct report *report = ranking->report;
    struct shortlist shortlist = {0};
    for (uint32_t key = 0; key < parts->labels.strings.count; key++) {
        double self = parts->kind == PART_MODULE ? ranking_self(ranking, key) : 0;
        double total =
            parts->kind == PART_CPU && report->top == 0 ? 0 : ranking_total(ranking, key);
        ARRAY_PUSH(shortlist.candidates,
                   {key, parts->labels.strings.items[key].bytes, {self, total}, 0});
    }
    struct report_row *rows = ranking_add_rows(ranking, &shortlist);
    for (size_t i = 0; i < shortlist.candidates.count; i++) {
        uint32_t key = shortlist.candidates.items[i].key;
        if (query) {
            rows[i].part = rows[i].name;
            rows[i].name = string_copy(query->text);
        }
        for (size_t j = 0; j < report->profile_count; j++) {
            struct report_cell *cell = &rows[i].cells[j];
            const char *reason = why_indivisible(report->profiles[j], parts->kind);
            reason = reason ? reason : selections[j].unavailable;
            if (reason) {
                share_set_unavailable(&cell->share, reason);
            } else if (query) {
                cell->within_percent = 100 * count_proportion(ranking->columns[j].counts[key].total,
                                                              wholes->columns[j].counts[key].total);
            }
            name_list_add(&cell->share.matched, &selections[j].matched);
        }
    }
    free(shortlist.candidates.items);
}

static bool divide(struct report *report, const struct parts *parts, const struct query *query,
                   struct error *err)
{
    size_t count = report->profile_count;
    struct selection *selections = query ? selections_make(report->profiles, count, *query, err)
                                         : memory_new(count, sizeof *selections);
    if (!selections) {
        return false;
    }
    struct ranking wholes;
    struct ranking chosen;
    ranking_construct(&wholes, report, parts->labels.strings.count);
    ranking_construct(&chosen, report, parts->labels.strings.count);
    for (size_t i = 0; i < count; i++) {
        count_parts(&wholes, parts, i, NULL);
        if (query) {
            count_parts(&chosen, parts, i, &selections[i]);
        }
    }
    size_t rows_before = report->rows.count;
    add_part_rows(query ? &chosen : &wholes, &wholes, parts, query, selections);
    selections_free(selections, count);
    ranking_destruct(&chosen);
    ranking_destruct(&wholes);
    /* A symbol that is nowhere still gets a row, which can say why. */
    return !query || report->rows.count > rows_before || report_add_query(report, *query, err);
}

bool report_add_parts(struct report *report, enum report_part part, const struct query *query,
                      struct error *err)
{
    size_t lacking = 0;
    while (lacking < report->profile_count && why_indivisible(report->profiles[lacking], part)) {
        lacking++;
    }
    if (lacking == report->profile_count) {
        error_set(err, "%s", why_indivisible(report->profiles[0], part));
        return error_remedy(err, "Record to .svg or .pb.gz, which keep it. With perf, give %s.",
                            part == PART_CPU ? "--sample-cpu to perf record"
                                             : "perf script the dso field");
    }
    struct parts parts = {part, .keys = memory_new(report->profile_count, sizeof *parts.keys)};
    bool one_input = (report->columns ? report->columns->input_count : report->profile_count) == 1;
    for (size_t i = 0; i < report->profile_count; i++) {
        parts.keys[i] = part == PART_MODULE ? key_modules(report->profiles[i], &parts.labels)
                                            : key_rows(report->profiles[i], &parts, one_input);
    }
    bool good = divide(report, &parts, query, err);
    for (size_t i = 0; i < report->profile_count; i++) {
        free(parts.keys[i]);
    }
    free(parts.keys);
    string_set_release(&parts.labels);
    return good;
}
