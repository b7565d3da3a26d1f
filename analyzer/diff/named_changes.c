#include "analyzer/diff/named_changes.h"

#include "analyzer/diff/comparison_index.h"

#include <stdlib.h>

/* Gives the judged change in their time. */
static struct time_shift measure_selections(const struct comparison *comparison,
                                            const struct selection *selections, bool self,
                                            bool comparable, struct measured_side sides[2])
{
    const struct comparison_index *index = comparison->index;
    size_t count = index->function_index.profile_count;
    struct aggregate *aggregates = memory_new(count, sizeof *aggregates);
    for (size_t i = 0; i < count; i++) {
        const struct profile *profile = index->profiles[i];
        const bool *counts = self ? selections[i].named : selections[i].holds;
        uint32_t *keys = memory_new(profile->stacks.count, sizeof *keys);
        for (size_t stack = 0; stack < profile->stacks.count; stack++) {
            keys[stack] = counts[stack] ? 0 : NO_KEY;
        }
        aggregates[i] = aggregate_make(profile, keys, 1, AGGREGATE_ENDING);
    }
    struct time_test *test = time_tests_make(&comparison->times, aggregates);
    struct time_shift time = time_test_judge(test, comparable, &index->of_times);
    free(test);
    measure_sides(index, aggregates, sides);
    return time;
}

bool comparison_judge(const struct comparison *comparison, struct query query,
                      struct change *judged, struct error *err)
{
    const struct comparison_index *index = comparison->index;
    size_t count = index->function_index.profile_count;
    struct selection *selections = selections_make(index->profiles, count, query, err);
    if (!selections) {
        return false;
    }
    struct change change = {.name = query.text, .function = NO_KEY};
    for (size_t i = 0; i < count; i++) {
        name_list_add(&change.matched, &selections[i].matched);
        change.kernel |= query_is_name(query) && selections[i].kernel;
        change.unavailable = change.unavailable ? change.unavailable : selections[i].unavailable;
    }
    name_list_tidy(&change.matched);

    struct measured_side totals[2];
    struct measured_side selves[2];
    change.time = measure_selections(comparison, selections, false, !change.unavailable, totals);
    change.self_time =
        measure_selections(comparison, selections, true, !change.unavailable, selves);
    selections_free(selections, count);
    change.samples_before = totals[0].functions[0].samples;
    change.samples_after = totals[1].functions[0].samples;
    change.total = judge_shift(totals, !change.unavailable, &index->of_totals);
    change.self = judge_shift(selves, !change.unavailable, &index->of_selves);
    change.self.significant &=
        comparison->changes.count > 0 && comparison->changes.items[0].total.significant;
    for (int i = 0; i < 2; i++) {
        free(totals[i].functions);
        free(selves[i].functions);
    }
    *judged = change;
    return true;
}

bool comparison_ask(struct comparison *comparison, struct query query, struct error *err)
{
    struct change change;
    if (!comparison_judge(comparison, query, &change, err)) {
        return false;
    }
    ARRAY_PUSH(comparison->asked, change);
    return true;
}
