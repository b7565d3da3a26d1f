#include "harness/compare/verdict.h"

#include "analyzer/transform/merge.h"
#include "harness/compare/build_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this, starting the shell and the program is a large part of a run. */
static const double BRIEF_SECONDS = 0.02;

/* The recorder's count of a run's time may exceed the kernel's account by so much, by chance. */
static const double CHANCE_EXCESS = 0.05;
static const double CHANCE_EXCESS_SECONDS = 0.005;

static double cpu_seconds(const struct run_cost *cost)
{
    /* The kernel's account is in whole microseconds, and a ratio needs more than none. */
    return fmax(1e-6, (double)(cost->user_ns + cost->system_ns) / 1e9);
}

static double sampled_seconds(const struct run_cost *cost)
{
    return fmax(cpu_seconds(cost), (double)cost->sampled_ns / 1e9);
}

/* The kernel keeps no account of a child whose parent ignores SIGCHLD, but it is sampled. */
static bool escapes_account(const struct pair_series *series, enum side side)
{
    size_t escapes = 0;
    for (size_t i = 0; i < series->pairs.count; i++) {
        const struct run_cost *cost = &series->pairs.items[i].costs[side];
        escapes +=
            sampled_seconds(cost) > (1 + CHANCE_EXCESS) * cpu_seconds(cost) + CHANCE_EXCESS_SECONDS;
    }
    return 2 * escapes > series->pairs.count;
}

static double wall_seconds(const struct run_cost *cost)
{
    return (double)cost->wall_ns / 1e9;
}

static struct ratio_estimate estimate(const struct pair_series *series,
                                      double (*seconds)(const struct run_cost *))
{
    size_t count = series->pairs.count;
    double *times = memory_new(SIDES * count, sizeof *times);
    for (size_t i = 0; i < SIDES * count; i++) {
        times[i] = seconds(&series->pairs.items[i % count].costs[i / count]);
    }
    struct ratio_estimate ratio = ratio_of_pairs(times, times + count, count);
    free(times);
    return ratio;
}

static void warn_of_runs(struct verdict *verdict)
{
    const struct pair_series *series = verdict->series;
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        bool left = false;
        for (size_t i = 0; i < series->pairs.count; i++) {
            left |= series->pairs.items[i].costs[side].left_processes;
        }
        if (left) {
            ARRAY_PUSH(verdict->warnings,
                       string_format("The command %s left processes running. They were killed when "
                                     "it ended, and count only until then: make it wait for them.",
                                     side_name(side)));
        }
        if (escapes_account(series, side)) {
            ARRAY_PUSH(verdict->warnings,
                       string_format("The command %s used more CPU time than the kernel's account "
                                     "has, probably in children of a process that ignores SIGCHLD. "
                                     "So CPU time comes from the samples, and is less precise.",
                                     side_name(side)));
        }
    }
    if (fmax(verdict->cpu.before, verdict->cpu.after) < BRIEF_SECONDS) {
        ARRAY_PUSH(verdict->warnings,
                   string_copy("The commands use so little CPU time that starting them is much of "
                               "it, which makes a change look smaller. Give them more work."));
    }
}

/* Frees the profiles of the pairs that cannot show functions: those in which a run gave no samples,
 * and those that lost many, unless most pairs did. */
static void discard_flawed_profiles(struct pair_series *series)
{
    size_t lossy = 0;
    for (size_t i = 0; i < series->pairs.count; i++) {
        lossy += pair_is_lossy(&series->pairs.items[i]);
    }
    for (size_t i = 0; i < series->pairs.count; i++) {
        struct pair *pair = &series->pairs.items[i];
        if (!pair->profiles[SIDE_BEFORE] || !pair->profiles[SIDE_AFTER] ||
            (pair_is_lossy(pair) && 2 * lossy <= series->pairs.count)) {
            pair_release(pair);
        }
    }
}

static void take_profiles(struct verdict *verdict)
{
    struct pair_series *series = verdict->series;
    struct input_set *inputs = &verdict->diff.inputs;
    discard_flawed_profiles(series);
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < series->pairs.count; i++) {
            struct profile **profile = &series->pairs.items[i].profiles[side];
            if (*profile) {
                ARRAY_PUSH(inputs->profiles, *profile);
                /* Not the command: graphs get shared, and arguments hold secrets. */
                ARRAY_PUSH(inputs->files, side == SIDE_BEFORE ? "a run before" : "a run after");
                *profile = NULL;
            }
        }
    }
    input_set_label_files(inputs);
    verdict->diff.before_count = inputs->profiles.count / 2;
    verdict->diff.paired = true;
}

/* A side's runs are judged for flaws as one, since each alone has too few samples. */
static bool merge_sides(struct verdict *verdict, struct error *err)
{
    size_t count = verdict->diff.before_count;
    struct merge_input *runs = memory_new(SIDES * count, sizeof *runs);
    for (size_t i = 0; i < SIDES * count; i++) {
        runs[i] = (struct merge_input){verdict->diff.inputs.files.items[i],
                                       verdict->diff.inputs.profiles.items[i]};
    }
    bool merged = true;
    for (size_t side = 0; merged && side < SIDES; side++) {
        verdict->merged[side] = merge_profiles(runs + side * count, count, true, err);
        merged = verdict->merged[side] != NULL;
    }
    free(runs);
    if (merged) {
        verdict->warnings = warnings_find((const struct profile *const *)verdict->merged, 1, SIDES);
    }
    return merged;
}

double self_growth_ns(const struct change *change)
{
    return change->self_time.after_ns - change->self_time.before_ns;
}

static int by_self_growth(const void *one, const void *other)
{
    const struct change *first = *(const struct change *const *)one;
    const struct change *second = *(const struct change *const *)other;
    if (first->self_time.significant != second->self_time.significant) {
        return first->self_time.significant ? -1 : 1;
    }
    double lead = fabs(self_growth_ns(first)) - fabs(self_growth_ns(second));
    if (lead > 0 || lead < 0) {
        return lead > 0 ? -1 : 1;
    }
    return strcmp(first->name, second->name);
}

static bool compare_functions(struct verdict *verdict, struct error *err)
{
    struct diff *diff = &verdict->diff;
    take_profiles(verdict);
    if (diff->before_count == 0) {
        verdict->no_functions = verdict->series->trouble.error;
        if (!verdict->series->trouble.refused) {
            error_set(&verdict->no_functions, "a command used too little CPU time to be sampled");
            error_remedy(&verdict->no_functions, "Give it more work.");
        }
        return true;
    }
    build_names_unite(diff->inputs.profiles.items, diff->inputs.profiles.count);
    if (!merge_sides(verdict, err) || !diff_compare(diff, err)) {
        return false;
    }
    verdict->functions = diff_choose_rows(diff->comparison, 0);
    if (diff->comparison->asked.count == 0) {
        qsort(verdict->functions.changes.items, verdict->functions.changes.count,
              sizeof(const struct change *), by_self_growth);
    }
    return true;
}

bool verdict_reach(struct verdict *verdict, struct error *err)
{
    bool escapes = escapes_account(verdict->series, SIDE_BEFORE) ||
                   escapes_account(verdict->series, SIDE_AFTER);
    verdict->cpu = estimate(verdict->series, escapes ? sampled_seconds : cpu_seconds);
    verdict->wall = verdict->order->together
                        ? (struct ratio_estimate){NAN, NAN, NAN, {NAN, NAN}, false}
                        : estimate(verdict->series, wall_seconds);
    if (!compare_functions(verdict, err)) {
        return false;
    }
    warn_of_runs(verdict);
    return true;
}

void verdict_release(struct verdict *verdict)
{
    free(verdict->functions.changes.items);
    profile_free(verdict->merged[SIDE_BEFORE]);
    profile_free(verdict->merged[SIDE_AFTER]);
    warnings_release(&verdict->warnings);
    diff_release(&verdict->diff);
}
