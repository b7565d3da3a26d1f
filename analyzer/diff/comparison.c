#include "analyzer/diff/comparison.h"

#include "analyzer/diff/comparison_index.h"
#include "analyzer/query/groups.h"
#include "analyzer/query/sampled.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The weight of a change in self time when sorting, so that a function comes before the callers
 * that changed with it. */
static const double SELF_PREFERENCE = 0.05;

/* The function of the one command that all of a profile's stacks start with, or NO_KEY. */
static uint32_t only_command(const struct function_index *function_index, size_t index)
{
    const char *name = sampled_command(function_index->profiles[index]);
    uint32_t function = NO_KEY;
    return name && function_index_find(function_index, name, false, &function) ? function : NO_KEY;
}

/* Where each profile has one command, a new command name is no change: two builds are often saved
 * under two names. */
static void drop_renamed_commands(const struct function_index *function_index,
                                  struct change *changes)
{
    for (size_t i = 0; i < function_index->profile_count; i++) {
        if (only_command(function_index, i) == NO_KEY) {
            return;
        }
    }
    for (size_t i = 0; i < function_index->profile_count; i++) {
        uint32_t command = only_command(function_index, i);
        bool renamed = changes[command].samples_before == 0 || changes[command].samples_after == 0;
        if (renamed && !function_index->functions.items[command].code) {
            changes[command].unavailable = "the command has another name on the other side";
        }
    }
}

static struct change *name_changes(const struct function_index *function_index,
                                   const struct measured_side sides[2])
{
    const char *blind = NULL;
    struct change *changes = memory_new(function_index->functions.count, sizeof *changes);
    for (size_t i = 0; i < function_index->profile_count; i++) {
        const struct profile *profile = function_index->profiles[i];
        blind = kernel_blindness(profile) ? "a profile has no kernel stacks" : blind;
        bool *sampled = sampled_symbols(profile);
        for (size_t frame = 0; frame < profile->frames.count; frame++) {
            if (sampled[frame]) {
                ARRAY_PUSH(changes[function_index->of_frame[i][frame]].matched.names,
                           profile_string(profile, profile->frames.items[frame].name));
            }
        }
        free(sampled);
    }
    uint32_t *wrapped = function_index_echoes(function_index);
    for (size_t key = 0; key < function_index->functions.count; key++) {
        const struct function *function = &function_index->functions.items[key];
        struct change *change = &changes[key];
        name_list_tidy(&change->matched);
        change->name = function->name;
        change->kernel = function->kernel;
        change->is_wrapper = wrapped[key] != NO_KEY;
        change->samples_before = sides[0].functions[key].samples;
        change->samples_after = sides[1].functions[key].samples;
        bool one_sided = change->samples_before == 0 || change->samples_after == 0;
        if (blind && one_sided && (function->kernel || group_knows_kernel_name(function->name))) {
            change->unavailable = blind;
        }
    }
    free(wrapped);
    drop_renamed_commands(function_index, changes);
    return changes;
}

static struct aggregate *aggregate_functions(const struct comparison_index *index,
                                             enum aggregate_rule rule)
{
    const struct function_index *function_index = &index->function_index;
    struct aggregate *aggregates = memory_new(function_index->profile_count, sizeof *aggregates);
    for (size_t i = 0; i < function_index->profile_count; i++) {
        aggregates[i] = aggregate_make(index->profiles[i], function_index_keys(function_index, i),
                                       function_index->functions.count, rule);
    }
    return aggregates;
}

static void judge_changes(struct comparison_index *index, struct change *changes,
                          const struct measured_side totals[2])
{
    size_t count = index->function_index.functions.count;
    bool *comparable = memory_new(count, sizeof *comparable);
    for (size_t key = 0; key < count; key++) {
        comparable[key] = !changes[key].unavailable;
    }
    struct measured_side selves[2];
    measure_sides(index, aggregate_functions(index, AGGREGATE_ENDING), selves);
    struct shift *total = judge_shifts(totals, comparable, count, &index->of_totals);
    struct shift *self = judge_shifts(selves, comparable, count, &index->of_selves);
    bool any_changed = false;
    for (size_t key = 0; key < count; key++) {
        any_changed |= total[key].significant;
    }
    for (size_t key = 0; key < count; key++) {
        changes[key].total = total[key];
        changes[key].self = self[key];
        /* A change in self counts only if some total changed too. Otherwise the two sets of tests
         * would double the rate of false alarms. */
        changes[key].self.significant &= any_changed;
    }
    free(self);
    free(total);
    free(selves[0].functions);
    free(selves[1].functions);
    free(comparable);
}

static struct time_test *time_functions(const struct comparison *comparison,
                                        enum aggregate_rule rule)
{
    if (!comparison->times.runs) {
        struct aggregate none = {.key_count = comparison->index->function_index.functions.count};
        return time_tests_make(&comparison->times, &none);
    }
    struct aggregate *aggregates = aggregate_functions(comparison->index, rule);
    struct time_test *tests = time_tests_make(&comparison->times, aggregates);
    for (size_t i = 0; i < comparison->index->function_index.profile_count; i++) {
        aggregate_release(&aggregates[i]);
    }
    free(aggregates);
    return tests;
}

/* Total and self times are one family of tests. A test that repeats another is not counted in it,
 * or a chain of callers would pass for many discoveries and lower the bar for the rest. */
static void judge_times(struct comparison *comparison, struct change *changes)
{
    struct comparison_index *index = comparison->index;
    size_t count = index->function_index.functions.count;
    struct time_test *totals = time_functions(comparison, AGGREGATE_HOLDING);
    struct time_test *selves = time_functions(comparison, AGGREGATE_ENDING);
    struct evidence *family = memory_new(2 * count, sizeof *family);
    size_t tested = 0;
    for (size_t key = 0; key < count; key++) {
        bool is_leaf = totals[key].shift.before_ns == selves[key].shift.before_ns &&
                       totals[key].shift.after_ns == selves[key].shift.after_ns;
        if (!changes[key].unavailable && selves[key].evidence.freedom > 0) {
            family[tested++] = selves[key].evidence;
        }
        if (!changes[key].unavailable && totals[key].evidence.freedom > 0 && !is_leaf &&
            !changes[key].is_wrapper) {
            family[tested++] = totals[key].evidence;
        }
    }
    index->of_times = time_thresholds(family, tested);
    for (size_t key = 0; key < count; key++) {
        bool comparable = !changes[key].unavailable;
        changes[key].time = time_test_judge(&totals[key], comparable, &index->of_times);
        changes[key].self_time = time_test_judge(&selves[key], comparable, &index->of_times);
    }
    free(family);
    free(selves);
    free(totals);
}

enum change_outcome change_outcome(const struct change *change)
{
    if (change->unavailable) {
        return OUTCOME_UNAVAILABLE;
    }
    if (!change->total.significant) {
        return OUTCOME_NOISE;
    }
    return change->total.after > change->total.before ? OUTCOME_GREW : OUTCOME_SHRANK;
}

double change_before(const struct change *change)
{
    return change->unavailable && change->samples_before == 0 ? NAN : change->total.before;
}

double change_after(const struct change *change)
{
    return change->unavailable && change->samples_after == 0 ? NAN : change->total.after;
}

static double size_of(const struct change *change)
{
    double total = change->total.after - change->total.before;
    double self = change->self.after - change->self.before;
    return fabs(total) + SELF_PREFERENCE * fmin(fabs(total), fmax(0, total < 0 ? -self : self));
}

static int in_order(const void *one, const void *other)
{
    const struct change *first = one;
    const struct change *second = other;
    if (change_outcome(first) != change_outcome(second)) {
        return change_outcome(first) < change_outcome(second) ? -1 : 1;
    }
    /* Of a function and the callers that changed with it, the function comes first. */
    double leads[] = {
        size_of(first) - size_of(second),
        (double)second->is_wrapper - (double)first->is_wrapper,
        second->total.before - first->total.before,
    };
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        if (leads[i] != 0) {
            return leads[i] > 0 ? -1 : 1;
        }
    }
    return strcmp(first->name, second->name);
}

static void list_changes(struct comparison *comparison, struct change *changes)
{
    struct comparison_index *index = comparison->index;
    size_t count = index->function_index.functions.count;
    ARRAY_RESERVE(comparison->changes, count);
    for (size_t key = 0; key < count; key++) {
        if (changes[key].samples_before > 0 || changes[key].samples_after > 0) {
            changes[key].function = (uint32_t)key;
            ARRAY_PUSH(comparison->changes, changes[key]);
        } else {
            free(changes[key].matched.names.items);
        }
    }
    qsort(comparison->changes.items, comparison->changes.count, sizeof *changes, in_order);
    index->of_function = memory_new(count, sizeof(const struct change *));
    for (size_t i = 0; i < comparison->changes.count; i++) {
        index->of_function[comparison->changes.items[i].function] = &comparison->changes.items[i];
    }
}

struct comparison *compare_runs(struct compare_side before, struct compare_side after,
                                const struct run_design *design)
{
    struct comparison *comparison = memory_new(1, sizeof *comparison);
    struct comparison_index *index = memory_new(1, sizeof *index);
    comparison->index = index;
    size_t count = before.count + after.count;
    index->before_count = before.count;
    index->profiles = memory_new(count, sizeof(const struct profile *));
    for (size_t i = 0; i < count; i++) {
        index->profiles[i] =
            i < before.count ? before.profiles[i] : after.profiles[i - before.count];
    }
    function_index_construct(&index->function_index, index->profiles, count);

    struct measured_side totals[2];
    measure_sides(index, aggregate_functions(index, AGGREGATE_HOLDING), totals);
    describe_sides(index, totals, &comparison->before, &comparison->after);
    struct change *changes = name_changes(&index->function_index, totals);
    judge_changes(index, changes, totals);
    bool timed = !comparison->before.time_unknown && !comparison->after.time_unknown;
    comparison->times = time_basis_make(index->profiles, before.count, count, timed, design);
    judge_times(comparison, changes);
    list_changes(comparison, changes);
    free(changes);
    free(totals[0].functions);
    free(totals[1].functions);
    comparison->warnings = warnings_find(index->profiles, before.count, count);
    return comparison;
}

struct comparison *compare_profiles(struct compare_side before, struct compare_side after)
{
    return compare_runs(before, after, &(struct run_design){0});
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison) {
        return;
    }
    for (size_t i = 0; i < comparison->changes.count; i++) {
        free(comparison->changes.items[i].matched.names.items);
    }
    free(comparison->changes.items);
    for (size_t i = 0; i < comparison->asked.count; i++) {
        free(comparison->asked.items[i].matched.names.items);
    }
    free(comparison->asked.items);
    free(comparison->times.runs);
    warnings_release(&comparison->warnings);
    function_index_destruct(&comparison->index->function_index);
    free(comparison->index->of_function);
    free(comparison->index->profiles);
    free(comparison->index);
    free(comparison);
}

const struct change *comparison_find(const struct comparison *comparison, const char *name,
                                     bool kernel)
{
    uint32_t function = 0;
    bool found = function_index_find(&comparison->index->function_index, name, kernel, &function);
    return found ? comparison->index->of_function[function] : NULL;
}
