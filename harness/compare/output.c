#include "harness/compare/output.h"

#include "analyzer/diff/ratio_output.h"
#include "analyzer/diff/table.h"
#include "analyzer/diff/time_remarks.h"
#include "analyzer/output/json.h"
#include "analyzer/output/profile_json.h"
#include "analyzer/output/trust.h"
#include "harness/compare/conclusion.h"
#include "harness/compare/tables.h"

static json_t *side_json(const struct verdict *verdict, enum side side)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < verdict->series->pairs.count; i++) {
        const struct run_cost *cost = &verdict->series->pairs.items[i].costs[side];
        json_array_append_new(runs, json_pack("{sf sf so}", "user", (double)cost->user_ns / 1e9,
                                              "system", (double)cost->system_ns / 1e9, "wall",
                                              verdict->order->together
                                                  ? json_null()
                                                  : json_real((double)cost->wall_ns / 1e9)));
    }
    const struct profile *merged = verdict->merged[side];
    return json_pack("{so so so}", "command", json_of_bytes(verdict->order->commands[side]), "runs",
                     runs, "profile", merged ? profile_json(merged, NULL) : json_null());
}

static json_t *changes_json(const struct verdict *verdict)
{
    if (!verdict->diff.comparison) {
        return json_array();
    }
    struct diff_rows rows = verdict->functions;
    size_t top = verdict->diff.comparison->asked.count > 0 ? 0 : verdict->diff.top;
    rows.changes.count = top > 0 && top < rows.changes.count ? top : rows.changes.count;
    struct diff_layout layout = {.event = profile_event(verdict->merged[SIDE_BEFORE])};
    return diff_changes_json(verdict->diff.comparison, &rows, &layout);
}

static json_t *verdict_json(const struct verdict *verdict, const char *conclusion)
{
    json_t *object = json_object();
    json_object_set_new(object, "conclusion", json_of_bytes(conclusion));
    json_object_set_new(object, "cpu", ratio_json(&verdict->cpu));
    json_object_set_new(object, "wall", ratio_json(&verdict->wall));
    json_object_set_new(object, "pairs", json_of_count(verdict->series->pairs.count));
    json_object_set_new(object, "sampled_pairs", json_of_count(verdict->diff.before_count));
    json_object_set_new(object, "together", json_boolean(verdict->order->together));
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        json_object_set_new(object, side_name(side), side_json(verdict, side));
    }
    json_object_set_new(
        object, "warnings",
        json_of_strings((const char *const *)verdict->warnings.items, verdict->warnings.count));
    json_object_set_new(
        object, "reason",
        json_of_bytes(verdict->diff.comparison ? NULL : verdict->no_functions.cause));
    json_object_set_new(object, "changes", changes_json(verdict));
    return object;
}

/* Markdown will be read away from the terminal, so it gets the line too. */
static void say_aside(const struct printout *out, const char *line)
{
    out->say("%s", line);
    if (out->format == FORMAT_MARKDOWN) {
        printout_remark(out, "%s", line);
    }
}

/* The notes of a side's first run stand for those of the rest, which differ only in figures. */
static void say_trust(const struct verdict *verdict, const struct printout *out)
{
    struct profile *const *runs = verdict->diff.inputs.profiles.items;
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        struct text line = {0};
        text_add_format(&line, "%s: ", side_name(side));
        trust_line(verdict->merged[side], &line);
        say_aside(out, text_string(&line));
        text_release(&line);
    }
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        const struct profile *first = runs[side * verdict->diff.before_count];
        for (size_t i = 0; i < first->notes.count; i++) {
            if (side == SIDE_BEFORE || !profile_has_note(runs[0], first->notes.items[i])) {
                say_aside(out, first->notes.items[i]);
            }
        }
    }
}

static void remark_on_functions(const struct verdict *verdict, const struct printout *out)
{
    const struct comparison *comparison = verdict->diff.comparison;
    if (!comparison) {
        printout_remark(out, "No functions are shown: %s.", verdict->no_functions.cause);
        return;
    }
    if (comparison->times.function_obstacle) {
        printout_remark(out, "No verdict on each function's time: %s.",
                        comparison->times.function_obstacle->cause);
    } else {
        size_t significant = 0;
        for (size_t i = 0; i < comparison->changes.count; i++) {
            significant += comparison->changes.items[i].self_time.significant;
        }
        printout_remark(out,
                        "The self time of %s function%s changed significantly, at a false "
                        "discovery rate of 5%%.",
                        significant > 0 ? grouped(significant).digits : "no",
                        significant <= 1 ? "" : "s");
    }
    if (verdict->diff.before_count < verdict->series->pairs.count) {
        printout_remark(out,
                        "Functions are from %zu of the pairs: in the rest, a run had no samples or "
                        "lost over 1%% of them.",
                        verdict->diff.before_count);
    }
    time_remarks_write_unsampled(comparison, out);
    for (size_t i = 0; i < comparison->asked.count; i++) {
        const struct change *change = &comparison->asked.items[i];
        if (query_is_name(verdict->diff.inputs.queries.items[i]) &&
            change->matched.names.count == 0) {
            input_set_explain_absence(&verdict->diff.inputs, change->name, out);
        }
    }
}

void verdict_write(const struct verdict *verdict, const struct printout *out)
{
    struct text conclusion = {0};
    conclusion_add(verdict, &conclusion);
    printout_remark(out, "%s", text_string(&conclusion));
    if (out->format == FORMAT_JSON) {
        json_write(verdict_json(verdict, text_string(&conclusion)), out->stream);
    } else {
        verdict_write_tables(verdict, out);
    }
    text_release(&conclusion);
    fflush(out->stream);
    size_t pairs = verdict->series->pairs.count;
    printout_remark(out, "Times are means of %s pair%s, run %s, after a pair to warm up.",
                    grouped(pairs).digits, pairs == 1 ? "" : "s",
                    verdict->order->together ? "together on one CPU" : "in shuffled order");
    remark_on_functions(verdict, out);
    for (size_t i = 0; i < verdict->warnings.count; i++) {
        printout_warn(out, verdict->warnings.items[i]);
    }
    fflush(out->stream);
    if (verdict->diff.comparison) {
        say_trust(verdict, out);
    }
}
