#include "collector/perf/event_budget.h"

#include "collector/perf/event_set.h"
#include "collector/perf/open_errors.h"
#include "collector/perf/probe.h"

#include <sys/resource.h>

enum {
    SPARE_DESCRIPTORS = 64, /* for the target's files and ours */
    MOST_EVENTS = 16384,    /* each takes kernel memory, and time to open and to inherit */
};

static size_t descriptors_for(const struct cpu_rings *cpu_rings, size_t attachments)
{
    return (attachments * cpu_rings->events_each + 1) * cpu_rings->count + SPARE_DESCRIPTORS;
}

bool event_budget_allows(const struct cpu_rings *cpu_rings, size_t attachments)
{
    struct rlimit limit = {0};
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           descriptors_for(cpu_rings, attachments) <= limit.rlim_cur;
}

bool event_budget_may_sample_cpus(const struct cpu_rings *cpu_rings)
{
    struct perf_event_attr dummy = probe_dummy();
    return perf_can_open(&dummy, EVERY_THREAD, cpu_rings->list[0].cpu);
}

bool event_budget_choose(const struct cpu_rings *cpu_rings, size_t threads, bool *by_thread,
                         struct warnings *warnings, struct error *err)
{
    size_t needed = descriptors_for(cpu_rings, threads);
    bool cheaper_by_cpu = needed > MOST_EVENTS && event_budget_may_sample_cpus(cpu_rings);
    *by_thread = !cheaper_by_cpu && event_budget_allows(cpu_rings, threads);
    if (cheaper_by_cpu || *by_thread) {
        return true;
    }
    open_error_descriptors(needed, err);
    if (!event_budget_allows(cpu_rings, 1) || !event_budget_may_sample_cpus(cpu_rings)) {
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
