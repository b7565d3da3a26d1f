/* Finds how much this user may sample, by trying to open events. */
#include "collector/doctor/inspectors.h"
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

/* The rules tell these three apart. */
static const char *error_name(int number)
{
    return number == EACCES   ? "EACCES"
           : number == EPERM  ? "EPERM"
           : number == ENOSYS ? "ENOSYS"
                              : strerror(number);
}

static enum perf_scope find_scope(struct inspection *inspection)
{
    if (can_open(PERF_TYPE_SOFTWARE, true, true)) {
        return SCOPE_CPUS;
    }
    if (can_open(PERF_TYPE_SOFTWARE, true, false)) {
        return SCOPE_KERNEL;
    }
    if (can_open(PERF_TYPE_SOFTWARE, false, false)) {
        return SCOPE_USER;
    }
    doctor_fact_set(inspection->facts, DOCTOR_PERF_ERROR, error_name(errno));
    return SCOPE_NONE;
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
    inspection_set_or_explain(
        inspection, CHECK_PERF_ACCESS, DOCTOR_PERF_PARANOID,
        host_read_number(&inspection->files, "proc/sys/kernel/perf_event_paranoid"));
    const char *restricted = host_read_number(&inspection->files, "proc/sys/kernel/kptr_restrict");
    if (restricted) {
        doctor_fact_set(inspection->facts, DOCTOR_KPTR_RESTRICT, restricted);
    }
    if (!inspection_is_live(inspection)) {
        return;
    }
    doctor_fact_choose(inspection->facts, DOCTOR_PERF_SCOPE, (int)find_scope(inspection));
    doctor_fact_set(inspection->facts, DOCTOR_PERF_EVENT,
                    can_open(PERF_TYPE_HARDWARE, false, false) ? "cycles" : "cpu-clock (no PMU)");
    doctor_fact_choose(inspection->facts, DOCTOR_PERF_KERNEL_NAMES, kernel_addresses_show());
}
