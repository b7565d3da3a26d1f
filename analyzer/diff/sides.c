/* What is known of each side as a whole. */
#include "analyzer/diff/comparison_state.h"
#include "analyzer/query/run_time.h"

#include <stdlib.h>

void measure_sides(const struct comparison_index *index, struct aggregate *censuses,
                   struct measured_side sides[2])
{
    size_t after_count = index->function_index.profile_count - index->before_count;
    sides[0] = measure_side(censuses, index->before_count);
    sides[1] = measure_side(censuses + index->before_count, after_count);
    free(censuses);
}

static struct compared_side describe_side(struct compare_side side,
                                          const struct measured_side *measured)
{
    struct compared_side result = {
        .samples = measured->samples, .noise = measured->noise, .pieces = measured->pieces};
    for (size_t i = 0; i < side.count; i++) {
        struct run_time time = run_time_of(side.profiles[i]);
        result.cpu_time_ns += time.cpu_ns / (double)side.count;
        result.whole_time_ns += time.whole_ns / (double)side.count;
        result.busy_percent += time.counts_idle ? time.busy_percent / (double)side.count : NAN;
        result.time_unknown = time.unknown ? time.unknown : result.time_unknown;
        result.user_only |= time.user_only;
    }
    return result;
}

/* Two times that count different things would pass for a change. */
static void keep_comparable_times(struct comparison *comparison)
{
    const struct comparison_index *index = comparison->index;
    struct compared_side *sides[] = {&comparison->before, &comparison->after};
    bool both_known = !sides[0]->time_unknown && !sides[1]->time_unknown;
    for (size_t i = 1; both_known && i < index->function_index.profile_count; i++) {
        const struct profile *first = index->profiles[0];
        const struct profile *other = index->profiles[i];
        if (event_is_wait(profile_event(first)) != event_is_wait(profile_event(other)) ||
            run_time_of(first).user_only != run_time_of(other).user_only) {
            sides[i >= index->before_count]->time_unknown =
                "it measures another kind of time than the first profile";
        }
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]->time_unknown) {
            sides[i]->cpu_time_ns = sides[i]->whole_time_ns = 0;
        }
    }
}

void describe_sides(struct comparison *comparison, const struct measured_side sides[2])
{
    const struct comparison_index *index = comparison->index;
    struct compare_side before = {index->profiles, index->before_count};
    struct compare_side after = {index->profiles + before.count,
                                 index->function_index.profile_count - before.count};
    comparison->before = describe_side(before, &sides[0]);
    comparison->after = describe_side(after, &sides[1]);
    keep_comparable_times(comparison);
}
