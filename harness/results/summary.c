#include "harness/results/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SIGNIFICANCE = 0.05;
static const double SATURATED_PERCENT = 90;

static struct interval widened(struct interval interval, double value)
{
    return isnan(interval.low)
               ? interval
               : (struct interval){fmin(interval.low, value), fmax(interval.high, value)};
}

bool summary_counts_processes(const struct step_result *result)
{
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        if (result->measured.runs.items[i].by_process &&
            !result->measured.runs.items[i].problem[0]) {
            return true;
        }
    }
    return false;
}

static enum figure alike(const struct step_result *result, enum figure figure)
{
    return figure == FIGURE_CPU && summary_counts_processes(result) ? FIGURE_PROCESS_CPU : figure;
}

struct estimate summary_estimate(const struct step_result *result, enum figure figure)
{
    figure = alike(result, figure);
    double *values = memory_new(result->measured.runs.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        if (!run->problem[0] && isfinite(run->figures[figure])) {
            values[count++] = run->figures[figure];
        }
    }
    struct estimate estimate = {statistics_median(values, count), {NAN, NAN}};
    bool positive = true;
    for (size_t i = 0; i < count; i++) {
        positive = positive && values[i] > 0;
        values[i] = log(values[i]);
    }
    if (positive) {
        struct interval logs = statistics_mean(values, count).interval;
        estimate.interval =
            widened((struct interval){exp(logs.low), exp(logs.high)}, estimate.median);
    }
    free(values);
    return estimate;
}

bool summary_has_windows(const struct step_result *result)
{
    return result->measured.runs.count > 0 && result->measured.runs.items[0].windows > 0;
}

double summary_fixed_rate(const struct step_result *result)
{
    const char *rate = json_string_value(json_object_get(result->settings, "rate"));
    return rate ? strtod(rate, NULL) : 0;
}

static double percent_of_log(double logarithm)
{
    return 100 * expm1(logarithm);
}

static void test_pairs(struct gain *gain, const double *differences, bool by_windows)
{
    struct mean_estimate mean = statistics_mean(differences, gain->pairs);
    /* Starts differ far more than the steps within one start, so their medians say less. */
    gain->percent = by_windows ? percent_of_log(mean.mean) : gain->percent;
    gain->interval = widened(
        (struct interval){percent_of_log(mean.interval.low), percent_of_log(mean.interval.high)},
        gain->percent);
    gain->p_value = mean.p_value;
    gain->smallest = percent_of_log(mean.interval.high - mean.mean);
    gain->significant = mean.p_value < SIGNIFICANCE ? ANSWER_YES : ANSWER_NO;
}

/* The step's run in the same start as another's, or NULL. */
static const struct run *run_beside(const struct step_result *result, const struct run *other)
{
    const struct run_list *lists[] = {&result->measured, &result->references};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->runs.count; i++) {
            const struct run *run = &lists[list]->runs.items[i];
            if (run->round == other->round && run->sitting == other->sitting && !run->problem[0]) {
                return run;
            }
        }
    }
    return NULL;
}

/* Two runs of the round in which `*run` was made, from one start if there are such. Returns that of
 * `before`, or NULL. */
static const struct run *pair_up(const struct step_result *before, const struct step_result *after,
                                 const struct run **run)
{
    const struct run *beside = run_beside(before, *run);
    const struct run *partner = step_result_run(before, (*run)->round);
    if (!beside && partner && run_beside(after, partner)) {
        *run = run_beside(after, partner);
    }
    return beside ? beside : partner;
}

struct gain summary_gain(const struct step_result *before, const struct step_result *after,
                         enum figure figure)
{
    struct gain gain = {NAN, {NAN, NAN}, NAN, NAN, .interleaved = true};
    if (!before || !step_result_ran(after)) {
        return gain;
    }
    figure = alike(before, alike(after, figure));
    double ratio = summary_estimate(after, figure).median / summary_estimate(before, figure).median;
    gain.percent = isfinite(ratio) ? 100 * (ratio - 1) : NAN;

    double *differences = memory_new(after->measured.runs.count, sizeof *differences);
    size_t apart = 0;
    bool rebooted = false;
    for (size_t i = 0; i < after->measured.runs.count; i++) {
        const struct run *run = &after->measured.runs.items[i];
        const struct run *partner = run->problem[0] ? NULL : pair_up(before, after, &run);
        double difference = partner ? log(run->figures[figure] / partner->figures[figure]) : NAN;
        if (partner && strcmp(run->boot, partner->boot) != 0) {
            rebooted = true;
        } else if (partner && isfinite(difference)) {
            differences[gain.pairs++] = difference;
            apart += run->sitting != partner->sitting;
        }
    }
    gain.interleaved = 2 * apart <= gain.pairs;
    gain.across_reboot = rebooted && gain.pairs < 2;
    if (gain.pairs >= 2) {
        test_pairs(&gain, differences, summary_has_windows(after));
    }
    free(differences);
    return gain;
}

double summary_total(const struct step_result *result, enum figure figure)
{
    double total = result->measured.runs.count > 0 ? 0 : NAN;
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        total += result->measured.runs.items[i].figures[figure];
    }
    return total;
}

bool summary_polls(const struct step_result *result)
{
    const char *value = json_string_value(json_object_get(result->settings, "busy_poll"));
    return value && strcmp(value, "off") != 0;
}

enum limit summary_limit(const struct step_result *result)
{
    double server = summary_estimate(result, FIGURE_SERVER_BUSY).median;
    double load = summary_estimate(result, FIGURE_LOAD_BUSY).median;
    if (isnan(server) || isnan(load)) {
        return LIMIT_UNKNOWN;
    }
    /* A server that polls is busy whether or not it has work. */
    if (load >= SATURATED_PERCENT) {
        return server >= SATURATED_PERCENT && !summary_polls(result) ? LIMIT_BOTH : LIMIT_LOAD;
    }
    return server >= SATURATED_PERCENT ? LIMIT_SERVER : LIMIT_NEITHER;
}
