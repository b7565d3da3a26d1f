#include "harness/run/run.h"

#include "harness/load/affinity.h"
#include "harness/run/long_run.h"
#include "harness/run/windows.h"

#include <sys/resource.h>

/* The server and the load each hold a descriptor for every connection. */
static void raise_descriptor_limit(void)
{
    const rlim_t most = 1 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < most) {
        limit.rlim_cur = limit.rlim_max < most ? limit.rlim_max : most;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool work(struct supervisor *supervisor, const void *context, void *outcomes,
                 struct error *err)
{
    const struct run_order *order = context;
    /* The supervisor's own work, the profiler's above all, stays off the CPUs that are accounted.
     */
    run_on_cpus(&order->ladder->load_cpus);
    raise_descriptor_limit();
    return order->turn->by_windows ? windows_run(order, supervisor, outcomes, err)
                                   : long_run(order, supervisor, outcomes, err);
}

bool run_turn(const struct run_order *order, const struct watcher *watcher,
              struct run_outcome *outcomes, struct error *err)
{
    size_t size = order->turn->participants.count * sizeof *outcomes;
    bool ran = supervisor_run(&(struct supervisor_task){work, order, outcomes, size}, watcher, err);
    /* The supervisor has done this already, unless it was killed. */
    return journal_restore(order->journal, err) && ran;
}
