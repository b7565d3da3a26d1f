#include "harness/results/results.h"

#include "model/base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *const figure_keys[FIGURES] = {
    [FIGURE_RATE] = "requests_per_second",
    [FIGURE_CPU] = "cpu_us_per_request",
    [FIGURE_CPUS] = "cpus_us_per_request",
    [FIGURE_PROCESS_CPU] = "process_cpu_us_per_request",
    [FIGURE_P50] = "p50_us",
    [FIGURE_P90] = "p90_us",
    [FIGURE_P99] = "p99_us",
    [FIGURE_P99_99] = "p99_99_us",
    [FIGURE_MAX] = "max_us",
    [FIGURE_INTERRUPTS] = "interrupts_per_second",
    [FIGURE_SOFTIRQS] = "softirqs_per_second",
    [FIGURE_SWITCHES] = "context_switches_per_second",
    [FIGURE_SERVER_BUSY] = "server_busy_percent",
    [FIGURE_LOAD_BUSY] = "load_busy_percent",
    [FIGURE_BACKGROUND] = "background_cpu_percent",
    [FIGURE_STEAL] = "steal_percent",
    [FIGURE_REQUESTS] = "requests",
    [FIGURE_ERRORS] = "errors",
    [FIGURE_NON_2XX] = "non_2xx",
};

void sentences_add(struct sentences *sentences, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *sentence = string_format_list(format, values);
    va_end(values);
    ARRAY_PUSH(sentences->list, sentence);
}

void sentences_add_once(struct sentences *sentences, char *sentence)
{
    for (size_t i = 0; i < sentences->list.count; i++) {
        if (strcmp(sentences->list.items[i], sentence) == 0) {
            free(sentence);
            return;
        }
    }
    ARRAY_PUSH(sentences->list, sentence);
}

char *sentences_join(const struct sentences *sentences, const char *separator)
{
    struct text joined = {0};
    text_add_string(&joined, "");
    for (size_t i = 0; i < sentences->list.count; i++) {
        text_add_format(&joined, "%s%s", i > 0 ? separator : "", sentences->list.items[i]);
    }
    return joined.bytes;
}

void sentences_release(struct sentences *sentences)
{
    for (size_t i = 0; i < sentences->list.count; i++) {
        free(sentences->list.items[i]);
    }
    free(sentences->list.items);
    *sentences = (struct sentences){0};
}

void string_replace(char **place, const char *string)
{
    free(*place);
    *place = string ? string_copy(string) : NULL;
}

void step_result_release(struct step_result *result)
{
    free(result->name);
    free(result->stem);
    json_decref(result->settings);
    sentences_release(&result->changes);
    sentences_release(&result->omitted);
    free(result->failure);
    free(result->measured.runs.items);
    free(result->superseded.runs.items);
    free(result->references.runs.items);
    free(result->graph_problem);
    free(result->trust);
    free(result->shares);
    sentences_release(&result->near_names);
    cpu_timeline_release(&result->timeline);
    free(result->diff_against);
}

bool step_result_ran(const struct step_result *result)
{
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        if (!result->measured.runs.items[i].problem[0]) {
            return true;
        }
    }
    return false;
}

bool step_result_has_data(const struct step_result *result)
{
    return step_result_ran(result) || result->superseded.runs.count > 0;
}

const struct run *step_result_run(const struct step_result *result, long round)
{
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        if (run->round == round && !run->problem[0]) {
            return run;
        }
    }
    return NULL;
}

char *step_result_reason(const struct step_result *result)
{
    size_t count = result->measured.runs.count;
    if (step_result_ran(result)) {
        return NULL;
    }
    if (result->skipped) {
        return sentences_join(&result->omitted, "\n");
    }
    if (result->failure) {
        return string_format("It failed: %s.", result->failure);
    }
    if (count > 0) {
        return string_format("Every run was disqualified: %s.",
                             result->measured.runs.items[count - 1].problem);
    }
    return string_copy("It has not run yet. Carry on with --resume.");
}

char *step_result_graph_path(const struct step_result *result)
{
    return string_format("graphs/%s.svg", result->stem);
}

char *step_result_directory(const struct step_result *result)
{
    return string_format("steps/%s", result->stem);
}

char *step_result_diff_path(const struct step_result *result)
{
    return string_format("graphs/%s.diff.svg", result->stem);
}

struct results *results_new(void)
{
    return memory_new(1, sizeof(struct results));
}

void results_free(struct results *results)
{
    if (!results) {
        return;
    }
    for (size_t i = 0; i < results->steps.count; i++) {
        step_result_release(&results->steps.items[i]);
    }
    free(results->steps.items);
    sentences_release(&results->symbols);
    sentences_release(&results->warnings);
    json_decref(results->conditions);
    free(results->title);
    free(results);
}

struct step_result *results_find(const struct results *results, const char *name)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        if (strcmp(results->steps.items[i].name, name) == 0) {
            return &results->steps.items[i];
        }
    }
    return NULL;
}

const struct step_result *results_before(const struct results *results,
                                         const struct step_result *result)
{
    while (result > results->steps.items) {
        if (step_result_ran(--result)) {
            return result;
        }
    }
    return NULL;
}

const struct step_result *results_first(const struct results *results,
                                        const struct step_result *result)
{
    for (const struct step_result *first = results->steps.items; first < result; first++) {
        if (step_result_ran(first)) {
            return first;
        }
    }
    return NULL;
}
