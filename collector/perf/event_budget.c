#include "collector/perf/event_budget.h"

#include "collector/perf/event_set.h"
#include "collector/perf/open_errors.h"

#include <sys/resource.h>

enum {
    SPARE_DESCRIPTORS = 64, /* for the target's files and ours */
    MOST_EVENTS = 16384,    /* each takes kernel memory, and time to open and to inherit */
};

static size_t descriptors_for(const struct lanes *lanes, size_t attachments)
{
    return (attachments + 1) * lanes->count + SPARE_DESCRIPTORS;
}

bool event_budget_allows(const struct lanes *lanes, size_t attachments)
{
    struct rlimit limit = {0};
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           descriptors_for(lanes, attachments) <= limit.rlim_cur;
}

bool event_budget_may_sample_cpus(const struct lanes *lanes)
{
    struct perf_event_attr dummy = probe_dummy();
    return probe_opens(&dummy, EVERY_THREAD, lanes->list[0].cpu);
}

bool event_budget_choose(const struct lanes *lanes, size_t threads, bool *by_thread,
                         struct warnings *warnings, struct error *err)
{
    size_t needed = descriptors_for(lanes, threads);
    bool cheaper_by_cpu = needed > MOST_EVENTS && event_budget_may_sample_cpus(lanes);
    *by_thread = !cheaper_by_cpu && event_budget_allows(lanes, threads);
    if (cheaper_by_cpu || *by_thread) {
        return true;
    }
    refusal_of_descriptors(needed, err);
    if (!event_budget_allows(lanes, 1) || !event_budget_may_sample_cpus(lanes)) {
        return false;
    }
    struct error warning = *err;
    error_remedy(&warning,
                 "Sampling whole CPUs and keeping these processes, which costs the others "
                 "a little.\n%s",
                 err->remedy);
    ARRAY_PUSH(warnings->list, warning);
    return true;
}
