#include "analyzer/diff/sides.h"

#include "analyzer/query/run_time.h"

static struct compared_side describe_side(const struct profile *const *runs, size_t count,
                                          const struct measured_side *measured)
{
    struct compared_side result = {
        .samples = measured->samples, .noise = measured->noise, .pieces = measured->pieces};
    for (size_t i = 0; i < count; i++) {
        struct run_time time = run_time_of(runs[i]);
        result.cpu_time_ns += time.cpu_ns / (double)count;
        result.whole_time_ns += time.whole_ns / (double)count;
        result.unsampled_ns += time.unsampled_ns / (double)count;
        double duration_ns = (double)runs[i]->origin.duration_ns;
        result.duration_ns += duration_ns > 0 ? duration_ns / (double)count : NAN;
        result.busy_percent += time.counts_idle ? time.busy_percent / (double)count : NAN;
        result.time_unknown = time.unknown ? time.unknown : result.time_unknown;
        result.user_only |= time.user_only;
    }
    return result;
}

/* Forgets a side's time if it is of another kind than the first profile's (off-CPU, or user mode
 * only), since the difference would look like a change. */
static void keep_comparable_times(const struct comparison_index *index,
                                  struct compared_side *before, struct compared_side *after)
{
    struct compared_side *sides[] = {before, after};
    bool both_known = !sides[0]->time_unknown && !sides[1]->time_unknown;
    for (size_t i = 1; both_known && i < index->function_index.profile_count; i++) {
        const struct profile *first = index->profiles[0];
        const struct profile *other = index->profiles[i];
        if (event_is_wait(profile_event(first)) != event_is_wait(profile_event(other)) ||
            event_is_wall(profile_event(first)) != event_is_wall(profile_event(other)) ||
            run_time_of(first).user_only != run_time_of(other).user_only) {
            sides[i >= index->before_count]->time_unknown =
                "it measures another kind of time than the first profile";
        }
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]->time_unknown) {
            sides[i]->cpu_time_ns = sides[i]->whole_time_ns = sides[i]->unsampled_ns = 0;
        }
    }
}

void describe_sides(const struct comparison_index *index, const struct measured_side measured[2],
                    struct compared_side *before, struct compared_side *after)
{
    size_t after_count = index->function_index.profile_count - index->before_count;
    *before = describe_side(index->profiles, index->before_count, &measured[0]);
    *after = describe_side(index->profiles + index->before_count, after_count, &measured[1]);
    keep_comparable_times(index, before, after);
}
