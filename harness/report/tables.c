#include "harness/report/tables.h"

#include "analyzer/output/percent.h"
#include "analyzer/report/interrupts.h"
#include "harness/report/change.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct number_text figure_text(enum figure figure, double value)
{
    struct number_text text = {"n/a"};
    bool is_latency = figure >= FIGURE_P50 && figure <= FIGURE_MAX;
    if (!(value >= 0 && value < 1e15)) {
        return text;
    }
    if (figure >= FIGURE_SERVER_BUSY && figure <= FIGURE_STEAL) {
        snprintf(text.digits, sizeof text.digits, "%.0f%%", value);
    } else if (is_latency) {
        snprintf(text.digits, sizeof text.digits, value < 1000 ? "%.0f µs" : "%.2f ms",
                 value < 1000 ? value : value / 1000);
    } else if (value < 100 && figure <= FIGURE_PROCESS_CPU) {
        snprintf(text.digits, sizeof text.digits, "%.2f", value);
    } else {
        text = grouped((uint64_t)round(value));
    }
    return text;
}

static void add_median(struct table *table, const struct step_result *result, enum figure figure)
{
    table_cell(table, "%s", figure_text(figure, summary_estimate(result, figure).median).digits);
}

static void add_blanks(struct table *table)
{
    while (table->cells.count % table->columns.count != 0) {
        table_cell(table, "%s", "");
    }
}

/* Frees `path`. */
static void link_to(struct table *table, char *path)
{
    table_link(table, path);
    free(path);
}

static void add_change(struct table *table, const struct step_result *before,
                       const struct step_result *result, enum figure figure)
{
    static const enum table_style styles[] = {[VERDICT_NONE] = STYLE_FAINT,
                                              [VERDICT_MOOT] = STYLE_FAINT,
                                              [VERDICT_NOISE] = STYLE_FAINT,
                                              [VERDICT_BETTER] = STYLE_COOL,
                                              [VERDICT_WORSE] = STYLE_WARM};
    struct change change = change_between(before, result, figure);
    table_cell(table, "%s", before ? marked_change(&change).digits : "");
    table->cells.items[table->cells.count - 1].style =
        before ? styles[change.verdict] : STYLE_PLAIN;
}

/* With two steps, the first is the one before. */
static bool compares_with_first(const struct results *results)
{
    return steps_that_ran(results) > 2;
}

/* Adds the headings where `result` is NULL, and else its figures. */
static void add_measures(struct table *table, const struct results *results,
                         const struct step_result *result)
{
    for (size_t i = 0; i < MEASURES; i++) {
        const struct measure *measure = measures_by_column(results)[i];
        bool has_total = measure == measures_by_weight(results)[0] && compares_with_first(results);
        if (result) {
            add_median(table, result, measure->figure);
            add_change(table, results_before(results, result), result, measure->figure);
        } else {
            table_column(table, ALIGN_RIGHT, "%s", measure->heading);
            table_column(table, ALIGN_RIGHT, measure->figure == FIGURE_RATE ? "Gain " : "Change ");
        }
        if (has_total && result) {
            add_change(table, results_first(results, result), result, measure->figure);
        } else if (has_total) {
            table_column(table, ALIGN_RIGHT, "In all ");
        }
    }
}

char *tables_ladder_key(const struct results *results)
{
    bool windows = measured_by_windows(results);
    return string_format(
        "* is significant, and ? has no verdict. A change is against the step before%s. Figures "
        "are "
        "medians of %s.",
        compares_with_first(results) ? ", and \"In all\" against the first" : "",
        windows ? "starts; a change is the mean of paired starts, not the ratio of two medians"
                : "runs");
}

void tables_ladder(struct table *table, const struct results *results, bool links)
{
    table_column(table, ALIGN_LEFT, "Step");
    add_measures(table, results, NULL);
    if (links) {
        table_column(table, ALIGN_LEFT, "Graph");
        table_column(table, ALIGN_LEFT, "Diff");
    }
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        table_cell(table, "%s", result->name);
        if (step_result_ran(result)) {
            add_measures(table, results, result);
        } else {
            const char *word = result->measured.runs.count > 0 ? "disqualified" : "not run";
            table_cell(table, "%s",
                       result->skipped   ? "skipped"
                       : result->failure ? "failed"
                                         : word);
        }
        if (links && result->has_graph) {
            table_cell(table, "graph");
            link_to(table, step_result_graph_path(result));
        }
        if (links && result->diff_against) {
            table_cell(table, "diff");
            link_to(table, step_result_diff_path(result));
        }
        add_blanks(table);
    }
}

/* Returns the next step that ran, from `*position` on, having started its row. */
static const struct step_result *next_row(struct table *table, const struct results *results,
                                          size_t *position)
{
    while (*position < results->steps.count) {
        const struct step_result *result = &results->steps.items[(*position)++];
        if (step_result_ran(result)) {
            table_cell(table, "%s", result->name);
            return result;
        }
    }
    return NULL;
}

static bool watches(const struct results *results, const char *symbol)
{
    for (size_t i = 0; i < results->symbols.list.count; i++) {
        if (strcmp(results->symbols.list.items[i], symbol) == 0) {
            return true;
        }
    }
    return false;
}

const char *tables_shares_remark(const struct results *results)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        if (results->steps.items[i].has_other_interrupt && watches(results, DEVICE_INTERRUPT)) {
            return other_interrupt_explanation;
        }
    }
    return NULL;
}

static bool interrupts_follow(const struct results *results, size_t symbol)
{
    return strcmp(results->symbols.list.items[symbol], DEVICE_INTERRUPT) == 0 &&
           tables_shares_remark(results) && !watches(results, ALL_INTERRUPTS);
}

void tables_shares(struct table *table, const struct results *results)
{
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < results->symbols.list.count; i++) {
        table_column(table, ALIGN_RIGHT, "%s", results->symbols.list.items[i]);
        if (interrupts_follow(results, i)) {
            table_column(table, ALIGN_RIGHT, ALL_INTERRUPTS);
        }
    }
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        for (size_t i = 0; i < results->symbols.list.count; i++) {
            table_cell(table, "%s", percent_text(result->shares ? result->shares[i] : NAN).digits);
            if (interrupts_follow(results, i)) {
                table_cell(table, "%s",
                           percent_text(result->shares ? result->interrupts_share : NAN).digits);
            }
        }
    }
}

static void add_comparison(struct table *table, const struct step_result *before,
                           const struct step_result *result, enum figure figure)
{
    struct gain gain = change_between(before, result, figure).gain;
    add_change(table, before, result, figure);
    if (isnan(gain.smallest)) {
        table_cell(table, "n/a");
        table_cell(table, "n/a");
    } else {
        table_cell(table, "%+.1f%% to %+.1f%%", gain.interval.low, gain.interval.high);
        table_cell(table, "%s", detectable_text(gain.smallest).digits);
    }
}

static void add_comparisons(struct table *table, const struct results *results,
                            baseline_of *baseline)
{
    const struct measure *const *measures = measures_by_weight(results);
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < MEASURES; i++) {
        table_column(table, ALIGN_RIGHT, "%s ", measures[i]->heading);
        table_column(table, ALIGN_RIGHT, "Interval");
        table_column(table, ALIGN_RIGHT, "Detectable");
    }
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        const struct step_result *before = baseline(results, result);
        if (!before || !step_result_ran(result)) {
            continue;
        }
        table_cell(table, "%s", result->name);
        for (size_t j = 0; j < MEASURES; j++) {
            add_comparison(table, before, result, measures[j]->figure);
        }
    }
}

static void tables_against_before(struct table *table, const struct results *results)
{
    add_comparisons(table, results, results_before);
}

static void tables_against_first(struct table *table, const struct results *results)
{
    if (compares_with_first(results)) {
        add_comparisons(table, results, results_first);
    }
}

static void add_columns(struct table *table, const char *const *headings, size_t count)
{
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < count; i++) {
        table_column(table, ALIGN_RIGHT, "%s", headings[i]);
    }
}

static void tables_medians(struct table *table, const struct results *results)
{
    const struct measure *const *measures = measures_by_column(results);
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < MEASURES; i++) {
        table_column(table, ALIGN_RIGHT, "%s", measures[i]->heading);
    }
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        for (size_t i = 0; i < MEASURES; i++) {
            enum figure figure = measures[i]->figure;
            struct interval interval = summary_estimate(result, figure).interval;
            if (isnan(interval.low)) {
                table_cell(table, "n/a");
            } else {
                table_cell(table, "%s to %s", figure_text(figure, interval.low).digits,
                           figure_text(figure, interval.high).digits);
            }
        }
    }
}

static void tables_latency(struct table *table, const struct results *results)
{
    const char *const headings[] = {"p50",         "p90",        "p99",      "p99.99",
                                    "Maximum",     "Interrupts", "Softirqs", "Context switches",
                                    "Server busy", "Load busy"};
    add_columns(table, headings, COUNT_OF(headings));
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        for (enum figure figure = FIGURE_P50; figure <= FIGURE_LOAD_BUSY; figure++) {
            add_median(table, result, figure);
        }
    }
}

static void add_each_run(struct table *table, const struct step_result *result, enum figure figure)
{
    struct text values = {0};
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        text_add_format(&values, "%s%s%s", i > 0 ? " · " : "",
                        figure_text(figure, run->figures[figure]).digits,
                        run->problem[0] ? " (disqualified)" : "");
    }
    table_cell(table, "%s", text_string(&values));
    text_release(&values);
}

static void tables_runs(struct table *table, const struct results *results)
{
    table_column(table, ALIGN_LEFT, "Step");
    /* The third measure is p99 in a closed loop, and the rate where that is fixed. */
    const struct measure *const *measures = measures_by_column(results);
    table_column(table, ALIGN_LEFT, "%s", measures[0]->heading);
    table_column(table, ALIGN_LEFT, "%s", measures[1]->heading);
    table_column(table, ALIGN_RIGHT, "Errors");
    table_column(table, ALIGN_RIGHT, "Non-2xx");
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (result->measured.runs.count == 0) {
            continue;
        }
        table_cell(table, "%s", result->name);
        add_each_run(table, result, measures[0]->figure);
        add_each_run(table, result, measures[1]->figure);
        for (enum figure figure = FIGURE_ERRORS; figure <= FIGURE_NON_2XX; figure++) {
            table_cell(table, "%s", figure_text(figure, summary_total(result, figure)).digits);
        }
    }
}

static void tables_steps(struct table *table, const struct results *results)
{
    table_column(table, ALIGN_LEFT, "Step");
    table_column(table, ALIGN_LEFT, "Settings");
    table_column(table, ALIGN_LEFT, "Profile");
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        char *changes = sentences_join(&result->changes, ", ");
        for (char *newline = changes; (newline = strchr(newline, '\n'));) {
            *newline = ' ';
        }
        table_cell(table, "%s", *changes ? changes : "none");
        table_cell(table, "%s", result->trust ? result->trust : "none");
        free(changes);
    }
}

const struct report_part report_parts[] = {
    {"Symbol shares",
     "From a profiled run of each step. When one share falls the others rise, and get no slower.",
     tables_shares, tables_shares_remark},
    {"Intervals against the step before",
     "At 95%. \"Detectable\" is the smallest change that would have been significant.",
     .fill = tables_against_before},
    {"Intervals against the first step", "Each step together with all those before it.",
     .fill = tables_against_first},
    {"Intervals of the medians",
     "At 95%. They include drift that pairing cancels, so two can overlap though the change "
     "between them is significant.",
     .fill = tables_medians},
    {"Latency and kernel activity", "Rates are a second, on the server's CPUs.",
     .fill = tables_latency},
    {"Each repeat", "In the order in which they were measured.", .fill = tables_runs},
    {"What each step changes", "Its own settings, and how far its profile can be trusted.",
     .fill = tables_steps},
    {0},
};

bool report_part_fill(const struct report_part *part, struct table *table,
                      const struct results *results)
{
    part->fill(table, results);
    bool has_rows = table->columns.count > 1 && table->cells.count > table->columns.count;
    if (!has_rows) {
        table_release(table);
    }
    return has_rows;
}

static const char *condition(const struct results *results, const char *key)
{
    const char *value = json_string_value(json_object_get(results->conditions, key));
    return value ? value : "unknown";
}

char *tables_conditions(const struct results *results)
{
    json_int_t repeats = json_integer_value(json_object_get(results->conditions, "repeats"));
    bool on_host = strcmp(condition(results, "network"), "host") == 0;
    bool windows = measured_by_windows(results);
    return string_format("%lld %s%s of %lld s for each step%s, after %lld s of warm-up. Server on "
                         "CPU %s, load on CPU "
                         "%s, over %s. Linux %s, %s.",
                         repeats, windows ? "start" : "run", repeats == 1 ? "" : "s",
                         json_integer_value(json_object_get(results->conditions, "duration")),
                         windows ? ", in shuffled windows" : "",
                         json_integer_value(json_object_get(results->conditions, "warmup")),
                         condition(results, "server_cpus"), condition(results, "load_cpus"),
                         on_host ? "the host's network" : "a veth", condition(results, "kernel"),
                         condition(results, "cpu"));
}

struct sentences tables_omissions(const struct results *results)
{
    struct sentences lines = {0};
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        char *reason = result->skipped ? NULL : step_result_reason(result);
        if (reason) {
            sentences_add(&lines, "\"%s\": %s", result->name, reason);
        }
        free(reason);
        for (size_t j = 0; j < result->omitted.list.count; j++) {
            sentences_add(&lines, "\"%s\" %s %s", result->name,
                          result->skipped ? "is skipped, for" : "runs without",
                          result->omitted.list.items[j]);
        }
    }
    return lines;
}
