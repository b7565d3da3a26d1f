#include "harness/results/warnings.h"

#include "harness/results/summary.h"

#include <math.h>
#include <stdlib.h>

static const double NOTABLE_STEAL_PERCENT = 5;
static const double NOTABLE_BACKGROUND_PERCENT = 2;
static const double ENOUGH_IN_PROCESSES = 0.8;
static const double RATE_TOLERANCE = 0.03;

static bool load_limits(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_limit(result) == LIMIT_LOAD;
}

static bool both_limit(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_limit(result) == LIMIT_BOTH;
}

static bool neither_limits(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_limit(result) == LIMIT_NEITHER && summary_fixed_rate(result) == 0;
}

static bool polls(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_polls(result);
}

static bool loses_to_steal(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_estimate(result, FIGURE_STEAL).median > NOTABLE_STEAL_PERCENT;
}

static bool counts_processes(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_counts_processes(result) && !summary_has_windows(result);
}

static bool windows_miss_time(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_has_windows(result) && summary_counts_processes(result) &&
           summary_estimate(result, FIGURE_PROCESS_CPU).median <
               ENOUGH_IN_PROCESSES * summary_estimate(result, FIGURE_CPUS).median;
}

static bool loses_workers(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        if (run->by_process && run->figures[FIGURE_REQUESTS] > 0 &&
            isnan(run->figures[FIGURE_PROCESS_CPU])) {
            return true;
        }
    }
    return false;
}

static bool works_in_background(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return !summary_polls(result) &&
           summary_estimate(result, FIGURE_BACKGROUND).median > NOTABLE_BACKGROUND_PERCENT;
}

static bool misses_rate(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    double rate = summary_fixed_rate(result);
    return rate > 0 &&
           fabs(summary_estimate(result, FIGURE_RATE).median / rate - 1) > RATE_TOLERANCE;
}

static bool lacks_count(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return isnan(summary_estimate(result, FIGURE_REQUESTS).median);
}

static bool counts_other_work(const struct step_result *before, const struct step_result *result)
{
    (void)before;
    return summary_estimate(result, FIGURE_CPU).median >
           2 * summary_estimate(result, FIGURE_PROCESS_CPU).median;
}

static bool crosses_reboot(const struct step_result *before, const struct step_result *result)
{
    return summary_gain(before, result, FIGURE_RATE).across_reboot;
}

static bool was_added_later(const struct step_result *before, const struct step_result *result)
{
    return !summary_gain(before, result, FIGURE_RATE).interleaved;
}

static bool lacks_pairs(const struct step_result *before, const struct step_result *result)
{
    struct gain gain = summary_gain(before, result, FIGURE_RATE);
    return before && gain.pairs < 2 && !gain.across_reboot;
}

static const struct {
    bool (*holds)(const struct step_result *before, const struct step_result *result);
    const char *finding; /* follows the steps' names */
    const char *meaning;
} rules[] = {
    {load_limits, "the load generator, not the server, is the limit",
     "Requests a second say little: CPU µs for each request is the result."},
    {both_limit, "the load generator is as busy as the server, and may be the limit",
     "Gains in requests a second may be understated: go by CPU µs for each request."},
    {neither_limits, "the server has CPU time to spare",
     "The limit is the load generator, too few connections or something that the server waits "
     "for: CPU µs for each request is the result."},
    {polls, "the server busy-polls",
     "Time spent polling for work counts as CPU time, so CPU µs for each request is an upper "
     "bound."},
    {loses_to_steal, "the hypervisor took over 5% of the server's CPUs",
     "That lowers requests a second and raises CPU µs for each request."},
    {counts_processes, "the server does not have its CPUs to itself",
     "CPU time is that of its processes, which can miss the kernel's work on its packets."},
    {windows_miss_time,
     "over a fifth of the time on the server's CPUs was spent outside its processes",
     "CPU time leaves that out. It is other programs, or the kernel's work on packets."},
    {loses_workers, "the server does not wait for its children, as when it ignores SIGCHLD",
     "The kernel keeps no account of their time, so those runs have no CPU time. Use method = "
     "runs, and give the server CPUs of its own."},
    {works_in_background, "the server had work to catch up on each time that it was resumed",
     "Windows count that work, but more often than it would come under a steady load. Check the "
     "result with method = runs."},
    {misses_rate, "the requests a second were not the plan's rate",
     "If the server or the load could not keep up, latency grows for as long as the load lasts, "
     "and is a lower bound."},
    {lacks_count, "the load printed a rate and no count of requests",
     "CPU time for each request needs the count: see load_requests."},
    {counts_other_work, "most of the time on the server's CPUs was spent outside its processes",
     "That is the kernel's work on its packets, or other programs. For the processes alone, see "
     "process_cpu_us_per_request in results.json."},
    {crosses_reboot, "the machine was rebooted since the step before",
     "Such runs cannot be paired, so the gain has no verdict."},
    {was_added_later, "the runs were not interleaved with those of the step before",
     "They were added by --resume, so drift can pass for gain."},
    {lacks_pairs, "fewer than two rounds can be paired with the step before",
     "A verdict needs two repeats, and a useful one five."},
};

static void apply_rule(struct sentences *warnings, const struct results *results, size_t rule)
{
    struct sentences names = {0};
    size_t ran = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        ran += step_result_ran(result);
        if (step_result_ran(result) && rules[rule].holds(results_before(results, result), result)) {
            sentences_add(&names, "\"%s\"", result->name);
        }
    }
    if (names.list.count > 0) {
        char *list = sentences_join(&names, ", ");
        sentences_add(warnings, "In %s, %s. %s",
                      names.list.count == ran && ran > 1 ? "every step" : list, rules[rule].finding,
                      rules[rule].meaning);
        free(list);
    }
    sentences_release(&names);
}

static void add_failures(struct sentences *warnings, const struct step_result *result)
{
    size_t disqualified = 0;
    const char *problem = NULL;
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        if (result->measured.runs.items[i].problem[0]) {
            problem = result->measured.runs.items[i].problem;
            disqualified++;
        }
    }
    if (problem && step_result_ran(result)) {
        sentences_add(warnings, "In \"%s\", %zu of %zu runs %s disqualified: %s.", result->name,
                      disqualified, result->measured.runs.count, disqualified == 1 ? "is" : "are",
                      problem);
    }
    if (result->graph_problem) {
        sentences_add(warnings, "\"%s\" has no graph: %s", result->name, result->graph_problem);
    }
}

/* A name that one step's profile has is not mistyped. */
static void add_misspelling(struct sentences *warnings, const struct results *results,
                            size_t symbol)
{
    const char *near = "";
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (result->shares && result->shares[symbol] > 0) {
            return;
        }
        near = result->shares && !*near ? result->near_names.list.items[symbol] : near;
    }
    if (*near) {
        sentences_add(warnings, "No sample holds %s: did you mean %s?",
                      results->symbols.list.items[symbol], near);
    }
}

struct sentences warnings_of(const struct results *results)
{
    struct sentences warnings = {0};
    if (!results->complete) {
        sentences_add(&warnings, "The experiment is not finished. These are the runs so far.");
    }
    for (size_t i = 0; i < results->warnings.list.count; i++) {
        sentences_add(&warnings, "%s", results->warnings.list.items[i]);
    }
    for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
        apply_rule(&warnings, results, rule);
    }
    for (size_t i = 0; i < results->steps.count; i++) {
        add_failures(&warnings, &results->steps.items[i]);
    }
    for (size_t i = 0; results->complete && i < results->symbols.list.count; i++) {
        add_misspelling(&warnings, results, i);
    }
    return warnings;
}
