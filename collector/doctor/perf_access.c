#include "collector/doctor/inspection.h"
#include "collector/host/perf_syscall.h"
#include "collector/symbolize/kernel/kallsyms.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>

/* Opens an event that never runs, and closes it. */
static bool can_open(uint32_t type, bool kernel, bool whole_cpu)
{
    _Static_assert((int)PERF_COUNT_SW_CPU_CLOCK == (int)PERF_COUNT_HW_CPU_CYCLES, "one config");
    struct perf_event_attr event = {.type = type,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = 1000000,
                                    .disabled = 1,
                                    .exclude_kernel = !kernel,
                                    .exclude_hv = 1};
    return perf_can_open(&event, whole_cpu ? EVERY_THREAD : 0, whole_cpu ? sched_getcpu() : -1);
}

static const char *find_reach(struct inspection *inspection)
{
    if (can_open(PERF_TYPE_SOFTWARE, true, true)) {
        return "cpus";
    }
    if (can_open(PERF_TYPE_SOFTWARE, true, false)) {
        return "kernel";
    }
    if (can_open(PERF_TYPE_SOFTWARE, false, false)) {
        return "user";
    }
    const char *name = strerrorname_np(errno);
    facts_set(&inspection->facts->facts, "perf.error", name ? name : "an unknown error");
    return "none";
}

static bool kernel_addresses_show(void)
{
    struct kallsyms *kallsyms = kallsyms_new("/proc/kallsyms");
    struct error hidden;
    bool shown = kallsyms_check(kallsyms, &hidden);
    kallsyms_free(kallsyms);
    return shown;
}

void inspect_perf_access(struct inspection *inspection)
{
    inspection_set_read(
        inspection, "perf-access", "perf.paranoid",
        host_read_number(&inspection->files, "proc/sys/kernel/perf_event_paranoid"));
    if (!inspection_is_live(inspection)) {
        return;
    }
    facts_set(&inspection->facts->facts, "perf.reach", find_reach(inspection));
    facts_set(&inspection->facts->facts, "perf.event",
              can_open(PERF_TYPE_HARDWARE, false, false) ? "cycles" : "cpu-clock (no PMU)");
    facts_set(&inspection->facts->facts, "perf.kernel-names",
              kernel_addresses_show() ? "yes" : "no");
}
