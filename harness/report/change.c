#include "harness/report/change.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct measure RATE = {FIGURE_RATE, "Requests/s", "requests a second",
                                    "Requests a second"};
static const struct measure CPU = {FIGURE_CPU, "CPU µs/request", "CPU time per request",
                                   "CPU time per request"};
static const struct measure LATENCY = {FIGURE_P99, "p99", "p99 latency", "p99 latency"};

static bool latency_leads(const struct results *results)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (step_result_ran(result) && summary_fixed_rate(result) > 0) {
            return true;
        }
    }
    return false;
}

const struct measure *const *measures_by_weight(const struct results *results)
{
    static const struct measure *const closed_loop[MEASURES] = {&CPU, &RATE, &LATENCY};
    static const struct measure *const fixed_rate[MEASURES] = {&LATENCY, &CPU, &RATE};
    return latency_leads(results) ? fixed_rate : closed_loop;
}

const struct measure *const *measures_by_column(const struct results *results)
{
    static const struct measure *const closed_loop[MEASURES] = {&RATE, &CPU, &LATENCY};
    return latency_leads(results) ? measures_by_weight(results) : closed_loop;
}

static bool load_may_limit(const struct step_result *result)
{
    enum limit limit = summary_limit(result);
    return limit == LIMIT_LOAD || limit == LIMIT_BOTH;
}

struct change change_between(const struct step_result *before, const struct step_result *after,
                             enum figure figure)
{
    bool of_rate = before && figure == FIGURE_RATE;
    bool is_fixed = of_rate && (summary_fixed_rate(before) > 0 || summary_fixed_rate(after) > 0);
    struct gain gain = summary_gain(is_fixed ? NULL : before, after, figure);
    enum verdict verdict = VERDICT_NOISE;
    if (gain.significant == ANSWER_UNKNOWN) {
        verdict = VERDICT_NONE;
    } else if (of_rate && (load_may_limit(before) || load_may_limit(after))) {
        verdict = VERDICT_MOOT;
    } else if (gain.significant == ANSWER_YES) {
        /* The interval holds zero only if the medians and the pairs disagree on the direction. */
        bool has_direction = gain.interval.low > 0 || gain.interval.high < 0;
        bool is_better = (gain.percent > 0) == of_rate;
        verdict = !has_direction ? VERDICT_NONE : is_better ? VERDICT_BETTER : VERDICT_WORSE;
    }
    return (struct change){gain, verdict, is_fixed};
}

struct number_text marked_change(const struct change *change)
{
    static const char marks[] = {[ANSWER_UNKNOWN] = '?', [ANSWER_NO] = ' ', [ANSWER_YES] = '*'};
    struct number_text text;
    if (isnan(change->gain.percent)) {
        snprintf(text.digits, sizeof text.digits, "%s ", change->is_fixed ? "fixed" : "n/a");
    } else {
        snprintf(text.digits, sizeof text.digits, "%+.1f%%%c", change->gain.percent,
                 marks[change->gain.significant]);
    }
    return text;
}

struct number_text detectable_text(double percent)
{
    struct number_text text;
    snprintf(text.digits, sizeof text.digits, "%.1f%%", fmax(1, ceil(10 * percent)) / 10);
    return text;
}

size_t steps_that_ran(const struct results *results)
{
    size_t count = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        count += step_result_ran(&results->steps.items[i]);
    }
    return count;
}

bool measured_by_windows(const struct results *results)
{
    const char *method = json_string_value(json_object_get(results->conditions, "method"));
    return method && strcmp(method, "windows") == 0;
}

const char *repeat_noun(const struct results *results)
{
    return measured_by_windows(results) ? "start" : "run";
}
