#include "analyzer/diff/diff.h"

#include "analyzer/diff/named_changes.h"
#include "analyzer/diff/rows.h"

#include <stdlib.h>

bool diff_compare(struct diff *diff, struct error *err)
{
    const struct profile *const *profiles = input_set_profiles(&diff->inputs);
    size_t after_count = diff->inputs.profiles.count - diff->before_count;
    struct run_design design = {
        diff->paired, {diff->requests[0], diff->requests[1]}, diff->run_requests.items};
    diff->comparison =
        compare_runs((struct compare_side){profiles, diff->before_count},
                     (struct compare_side){profiles + diff->before_count, after_count}, &design);
    for (size_t i = 0; i < diff->inputs.queries.count; i++) {
        if (!comparison_ask(diff->comparison, diff->inputs.queries.items[i], err)) {
            return false;
        }
    }
    if (diff->requests[0] > 0 && !diff_knows_time(diff->comparison)) {
        const char *before = diff->comparison->before.time_unknown;
        error_set(
            err,
            "--requests needs the CPU time of both sides, and the side %s does not know it: %s",
            before ? "before" : "after", before ? before : diff->comparison->after.time_unknown);
        return error_remedy(err,
                            "Record to .svg or .pb.gz, which keep it, or give `perf script` "
                            "text of cpu-clock with its periods. Folded stacks have no times.");
    }
    return true;
}

void diff_release(struct diff *diff)
{
    comparison_free(diff->comparison);
    free(diff->run_requests.items);
    input_set_release(&diff->inputs);
}
