#include "harness/report/tables.h"

#include "analyzer/output/percent.h"
#include "harness/results/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char ladder_explanation[] =
    "Each step keeps those before it. Figures are medians of runs without the profiler, and each "
    "change is against the previous step that ran.";

const struct report_part report_parts[] = {
    {"Symbol shares",
     "From a profiled run of each step. When one share falls the others rise, "
     "and get no slower.",
     tables_shares},
    {"Intervals",
     "At 95%. \"Detectable\" is the smallest change that these runs could have shown "
     "to be significant.",
     tables_intervals},
    {"Latency and kernel activity", "Rates are a second, on the server's CPUs.", tables_latency},
    {"Runs", "Requests a second and CPU µs for each request, round by round.", tables_runs},
    {"What each step changes", "Its own settings, and how far its profile can be trusted.",
     tables_steps},
    {0},
};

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
    struct gain gain = summary_gain(before, result, figure);
    const char *const verdicts[] = {
        [ANSWER_UNKNOWN] = "n/a", [ANSWER_NO] = "no", [ANSWER_YES] = "yes"};
    add_median(table, result, figure);
    if (isnan(gain.percent)) {
        table_cell(table, "%s", before ? "n/a" : "");
    } else {
        table_cell(table, "%+.1f%%", gain.percent);
    }
    table_cell(table, "%s", before ? verdicts[gain.significant] : "");
}

void tables_ladder(struct table *table, const struct results *results, bool links)
{
    table_column(table, ALIGN_LEFT, "Step");
    table_column(table, ALIGN_RIGHT, "Requests/s");
    table_column(table, ALIGN_RIGHT, "Gain");
    table_column(table, ALIGN_LEFT, "Significant");
    table_column(table, ALIGN_RIGHT, "CPU µs/request");
    table_column(table, ALIGN_RIGHT, "Change");
    table_column(table, ALIGN_LEFT, "Significant");
    table_column(table, ALIGN_RIGHT, "p99");
    if (links) {
        table_column(table, ALIGN_LEFT, "Graph");
        table_column(table, ALIGN_LEFT, "Diff");
    }
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        table_cell(table, "%s", result->name);
        if (step_result_ran(result)) {
            add_change(table, results_before(results, result), result, FIGURE_RATE);
            add_change(table, results_before(results, result), result, FIGURE_CPU);
            add_median(table, result, FIGURE_P99);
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

void tables_shares(struct table *table, const struct results *results)
{
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < results->symbols.list.count; i++) {
        table_column(table, ALIGN_RIGHT, "%s", results->symbols.list.items[i]);
    }
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        for (size_t i = 0; i < results->symbols.list.count; i++) {
            table_cell(table, "%s", percent_text(result->shares ? result->shares[i] : NAN).digits);
        }
    }
}

static void add_intervals(struct table *table, const struct step_result *before,
                          const struct step_result *result, enum figure figure)
{
    struct interval interval = summary_estimate(result, figure).interval;
    struct gain gain = summary_gain(before, result, figure);
    if (isnan(interval.low)) {
        table_cell(table, "n/a");
    } else {
        table_cell(table, "%s to %s", figure_text(figure, interval.low).digits,
                   figure_text(figure, interval.high).digits);
    }
    if (isnan(gain.smallest)) {
        table_cell(table, "%s", before ? "n/a" : "");
        table_cell(table, "%s", before ? "n/a" : "");
    } else {
        table_cell(table, "%+.1f%% to %+.1f%%", gain.interval.low, gain.interval.high);
        table_cell(table, "%.1f%%", gain.smallest);
    }
}

static void add_columns(struct table *table, const char *const *headings, size_t count)
{
    table_column(table, ALIGN_LEFT, "Step");
    for (size_t i = 0; i < count; i++) {
        table_column(table, ALIGN_RIGHT, "%s", headings[i]);
    }
}

void tables_intervals(struct table *table, const struct results *results)
{
    const char *const headings[] = {"Requests/s",     "Gain",   "Detectable",
                                    "CPU µs/request", "Change", "Detectable"};
    add_columns(table, headings, COUNT_OF(headings));
    size_t position = 0;
    for (const struct step_result *result; (result = next_row(table, results, &position));) {
        add_intervals(table, results_before(results, result), result, FIGURE_RATE);
        add_intervals(table, results_before(results, result), result, FIGURE_CPU);
    }
}

void tables_latency(struct table *table, const struct results *results)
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

void tables_runs(struct table *table, const struct results *results)
{
    table_column(table, ALIGN_LEFT, "Step");
    table_column(table, ALIGN_LEFT, "Requests/s");
    table_column(table, ALIGN_LEFT, "CPU µs/request");
    table_column(table, ALIGN_RIGHT, "Errors");
    table_column(table, ALIGN_RIGHT, "Non-2xx");
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (result->measured.runs.count == 0) {
            continue;
        }
        table_cell(table, "%s", result->name);
        add_each_run(table, result, FIGURE_RATE);
        add_each_run(table, result, FIGURE_CPU);
        for (enum figure figure = FIGURE_ERRORS; figure <= FIGURE_NON_2XX; figure++) {
            table_cell(table, "%s", figure_text(figure, summary_total(result, figure)).digits);
        }
    }
}

void tables_steps(struct table *table, const struct results *results)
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

static const char *condition(const struct results *results, const char *key)
{
    const char *value = json_string_value(json_object_get(results->conditions, key));
    return value ? value : "unknown";
}

char *tables_conditions(const struct results *results)
{
    json_int_t repeats = json_integer_value(json_object_get(results->conditions, "repeats"));
    bool on_host = strcmp(condition(results, "network"), "host") == 0;
    bool windows = strcmp(condition(results, "method"), "windows") == 0;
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
