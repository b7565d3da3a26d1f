#include "analyzer/output/json.h"
#include "harness/results/store.h"
#include "harness/results/summary.h"
#include "harness/results/warnings.h"

#include <math.h>
#include <stdlib.h>

static const char *const limit_names[] = {
    [LIMIT_SERVER] = "server",
    [LIMIT_LOAD] = "load",
    [LIMIT_BOTH] = "both",
    [LIMIT_NEITHER] = "neither",
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static void put_real(json_t *object, const char *key, const char *suffix, double number)
{
    char *whole_key = string_format("%s%s", key, suffix);
    put(object, whole_key, json_of_real(number));
    free(whole_key);
}

/* Frees the string, which may be NULL. */
static void put_own(json_t *object, const char *key, char *string)
{
    put(object, key, json_of_bytes(string));
    free(string);
}

static json_t *json_of_sentences(const struct sentences *sentences)
{
    return json_of_strings((const char *const *)sentences->list.items, sentences->list.count);
}

static void put_figure(json_t *object, enum figure figure, double value)
{
    bool is_count = figure >= FIGURE_REQUESTS && value >= 0 && value < 1e18;
    put(object, figure_keys[figure],
        is_count ? json_of_count((uint64_t)value) : json_of_real(value));
}

static json_t *json_of_runs(const struct run_list *list)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < list->runs.count; i++) {
        const struct run *run = &list->runs.items[i];
        json_t *object = json_pack("{sIsIso}", "round", (json_int_t)run->round, "sitting",
                                   (json_int_t)run->sitting, "boot_id", json_of_bytes(run->boot));
        put(object, "disqualified", json_of_bytes(run->problem[0] ? run->problem : NULL));
        put(object, "accounted", json_string(run->by_process ? "processes" : "cpus"));
        put(object, "windows", json_integer(run->windows));
        put(object, "window_ms", json_of_real(run->windows > 0 ? run->window_ms : NAN));
        for (enum figure figure = 0; figure < FIGURES; figure++) {
            put_figure(object, figure, run->figures[figure]);
        }
        json_array_append_new(runs, object);
    }
    return runs;
}

static void put_gain(json_t *object, const char *key, const char *verdict_key, struct gain gain)
{
    put_real(object, key, "", gain.percent);
    put_real(object, key, "_low", gain.interval.low);
    put_real(object, key, "_high", gain.interval.high);
    put_real(object, key, "_p_value", gain.p_value);
    put_real(object, key, "_detectable", gain.smallest);
    put(object, verdict_key,
        gain.significant == ANSWER_UNKNOWN ? json_null()
                                           : json_boolean(gain.significant == ANSWER_YES));
}

static void put_comparison(json_t *object, const struct step_result *before,
                           const struct step_result *result)
{
    before = step_result_ran(result) ? before : NULL;
    put(object, "compared_with", json_of_bytes(before ? before->name : NULL));
    put_gain(object, "gain", "significant", summary_gain(before, result, FIGURE_RATE));
    put_gain(object, "cpu_change", "cpu_significant", summary_gain(before, result, FIGURE_CPU));
    put_gain(object, "p50_change", "p50_significant", summary_gain(before, result, FIGURE_P50));
    put_gain(object, "p99_change", "p99_significant", summary_gain(before, result, FIGURE_P99));
}

static void put_summary(json_t *object, const struct results *results,
                        const struct step_result *result)
{
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        struct estimate estimate = summary_estimate(result, figure);
        put_figure(object, figure,
                   figure >= FIGURE_REQUESTS ? summary_total(result, figure) : estimate.median);
        if (figure == FIGURE_RATE || figure == FIGURE_CPU || figure == FIGURE_P99) {
            put_real(object, figure_keys[figure], "_low", estimate.interval.low);
            put_real(object, figure_keys[figure], "_high", estimate.interval.high);
        }
    }
    put_comparison(object, results_before(results, result), result);
    json_t *from_first = json_object();
    put_comparison(from_first, results_first(results, result), result);
    put(object, "from_first", from_first);
    put(object, "limit", json_of_bytes(limit_names[summary_limit(result)]));
}

static json_t *json_of_step_result(const struct results *results, const struct step_result *result)
{
    json_t *object = json_object();
    put(object, "name", json_of_bytes(result->name));
    put(object, "status", json_string(step_result_ran(result) ? "ran" : "skipped"));
    put_own(object, "reason", step_result_reason(result));
    put_summary(object, results, result);

    put_own(object, "graph", result->has_graph ? step_result_graph_path(result) : NULL);
    put_own(object, "diff", result->diff_against ? step_result_diff_path(result) : NULL);
    put(object, "trust", json_of_bytes(result->trust));
    json_t *shares = json_object();
    for (size_t i = 0; step_result_ran(result) && i < results->symbols.list.count; i++) {
        put_real(shares, results->symbols.list.items[i], "",
                 result->shares ? result->shares[i] : NAN);
    }
    put(object, "shares", shares);

    put(object, "stem", json_of_bytes(result->stem));
    put(object, "changes", json_of_sentences(&result->changes));
    put(object, "omitted", json_of_sentences(&result->omitted));
    json_object_set(object, "settings", result->settings);
    put(object, "runs", json_of_runs(&result->measured));
    put(object, "superseded_runs", json_of_runs(&result->superseded));
    put(object, "reference_runs", json_of_runs(&result->references));
    return object;
}

void store_write(const struct results *results, FILE *stream)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < results->steps.count; i++) {
        json_array_append_new(steps, json_of_step_result(results, &results->steps.items[i]));
    }
    struct sentences warnings = warnings_of(results);
    json_write(json_pack("{sisosbsIsOsososo}", "version", RESULTS_VERSION, "title",
                         json_of_bytes(results->title), "complete", results->complete, "sittings",
                         (json_int_t)results->sitting, "conditions", results->conditions,
                         "warnings", json_of_sentences(&warnings), "incidents",
                         json_of_sentences(&results->warnings), "steps", steps),
               stream);
    sentences_release(&warnings);
}
