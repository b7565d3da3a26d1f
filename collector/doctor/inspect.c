#include "collector/doctor/inspect.h"

#include "collector/doctor/clock_timing.h"
#include "collector/doctor/inspectors.h"
#include "collector/host/identity.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool check_root(struct host_files *files, struct error *err)
{
    static const char remedy[] = "Give the directory that holds the saved proc, sys and boot.";
    struct stat status;
    if (stat(files->root, &status) != 0) {
        error_from_errno(err, "cannot read %s", files->root);
        return error_remedy(err, remedy);
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(err, "%s is not a directory", files->root);
        return error_remedy(err, "%s If this is an archive, unpack it first.", remedy);
    }
    return true;
}

/* NULL if the root holds any of the directories of a saved host. */
static char *wrong_root_warning(struct inspection *inspection)
{
    static const char *const directories[] = {"proc", "sys/devices", "sys/class", "boot"};
    size_t entries = 0;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        struct host_names names = host_list(&inspection->files, "%s", directories[i]);
        entries += names.names.count;
        host_names_release(&names);
    }
    if (entries > 0) {
        return NULL;
    }
    return string_format("%s holds no saved proc, sys or boot. Give the directory that does.",
                         inspection->files.root);
}

static bool check_pids(const struct inspection_request *request, struct error *err)
{
    for (size_t i = 0; i < request->pid_count; i++) {
        if (kill(request->pids[i], 0) != 0 && errno == ESRCH) {
            error_set(err, "there is no process with pid %d", request->pids[i]);
            return error_remedy(err, "It may have exited. Find the pid again, with pgrep.");
        }
    }
    return true;
}

static void list_processes(struct inspection *inspection)
{
    struct host_names entries = host_list(&inspection->files, "proc");
    for (size_t i = 0; i < entries.names.count; i++) {
        struct inspection_process process = {.pid = (int)strtol(entries.names.items[i], NULL, 10)};
        if (process.pid <= 0) {
            continue;
        }
        const char *name = host_read(&inspection->files, "proc/%d/comm", process.pid);
        if (!name) {
            name = host_field(host_read(&inspection->files, "proc/%d/status", process.pid), "Name");
        }
        snprintf(process.name, sizeof process.name, "%s", name ? name : "?");
        ARRAY_PUSH(inspection->processes, process);
    }
    host_names_release(&entries);
    /* kthreadd is hidden in a container and under hidepid, and most saved copies leave it out. */
    doctor_fact_choose(inspection->facts, DOCTOR_SEES_EVERY_PROCESS,
                       inspection_find_process(inspection, "kthreadd") == 2);
}

/* Takes what the rules need from the facts that a recording would store. */
static void inspect_identity(struct inspection *inspection)
{
    static const struct {
        enum doctor_fact fact;
        const char *key;
    } stored[] = {
        {DOCTOR_KERNEL_RELEASE, FACT_KERNEL},
        {DOCTOR_ONLINE_CPUS, FACT_ONLINE_CPUS},
        {DOCTOR_BOOT_OPTIONS, FACT_BOOT_OPTIONS},
        {DOCTOR_CONFIG_AUDITSYSCALL, FACT_CONFIG "CONFIG_AUDITSYSCALL"},
        {DOCTOR_CONFIG_HZ, FACT_TICK_RATE},
        {DOCTOR_CONFIG_IRQ_TIME_ACCOUNTING, FACT_IRQ_TIME_ACCOUNTING},
        {DOCTOR_CONFIG_NET_RX_BUSY_POLL, FACT_CONFIG "CONFIG_NET_RX_BUSY_POLL"},
        {DOCTOR_CONFIG_NETFILTER, FACT_CONFIG "CONFIG_NETFILTER"},
        {DOCTOR_CONFIG_NF_TABLES, FACT_CONFIG "CONFIG_NF_TABLES"},
    };
    host_identify(&inspection->files, &inspection->identity);
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        const char *value = facts_get(&inspection->identity, stored[i].key);
        if (value) {
            doctor_fact_set(inspection->facts, stored[i].fact, value);
        }
    }
}

/* The kernel takes a source that it does not offer without an error, and keeps the old one. */
static void find_faster_clock(struct inspection *inspection)
{
    static const char *const in_vdso[] = {"tsc", "kvm-clock", "hyperv_clocksource_tsc_page",
                                          "arch_sys_counter"};
    const char *offered = doctor_fact_text(inspection->facts, DOCTOR_CLOCK_AVAILABLE);
    for (size_t i = 0; offered && i < COUNT_OF(in_vdso); i++) {
        for (struct span rest = span_of(offered); rest.length > 0;) {
            if (span_is(span_take_word(&rest), in_vdso[i]) &&
                !inspection_fact_is(inspection, DOCTOR_CLOCK_SOURCE, in_vdso[i])) {
                doctor_fact_set(inspection->facts, DOCTOR_CLOCK_FASTER, in_vdso[i]);
                return;
            }
        }
    }
}

static void inspect_clock(struct inspection *inspection, struct clock_timings *timings)
{
    struct host_files *files = &inspection->files;
    inspection_set_or_explain(inspection, CHECK_CLOCKSOURCE, DOCTOR_CLOCK_AVAILABLE,
                              host_read(files, CLOCK_SOURCE_DIRECTORY "/available_clocksource"));
    inspection_set_or_explain(inspection, CHECK_CLOCKSOURCE, DOCTOR_CLOCK_SOURCE,
                              host_read(files, CLOCK_SOURCE_DIRECTORY "/current_clocksource"));
    find_faster_clock(inspection);
    const char *hypervisor = host_read(files, "sys/hypervisor/type");
    if (hypervisor) {
        doctor_fact_set(inspection->facts, DOCTOR_CLOCK_HYPERVISOR, hypervisor);
    }
    if (!inspection_is_live(inspection)) {
        return;
    }
    clock_time_calls(timings);
    const struct clock_timing *monotonic = &timings->calls[CLOCK_CALL_MONOTONIC];
    doctor_fact_choose(inspection->facts, DOCTOR_CLOCK_IN_VDSO, !monotonic->enters_kernel);
    doctor_fact_format(inspection->facts, DOCTOR_CLOCK_LIBRARY_NS, "%.0f", monotonic->library_ns);
    doctor_fact_format(inspection->facts, DOCTOR_CLOCK_KERNEL_NS, "%.0f",
                       monotonic->system_call_ns);
}

bool inspect_host(struct inspection_result *result, const struct inspection_request *request,
                  struct error *err)
{
    struct inspection inspection = {
        .request = request, .files = {.root = request->root}, .facts = &result->facts};
    if (request->root ? !check_root(&inspection.files, err) : !check_pids(request, err)) {
        return false;
    }
    doctor_fact_choose(inspection.facts, DOCTOR_HOST_IS_LIVE, inspection_is_live(&inspection));
    if (request->root) {
        result->warning = wrong_root_warning(&inspection);
    }
    inspect_identity(&inspection);
    inspect_clock(&inspection, &result->timings);
    if (!request->clock_only) {
        list_processes(&inspection);
        inspect_perf_access(&inspection);
        inspect_audit(&inspection);
        inspect_cpu(&inspection);
        inspect_interrupts(&inspection);
        inspect_network(&inspection);
    }
    if (request->pid_count > 0) {
        inspect_processes(&inspection);
        inspect_debug_info(&inspection);
    }
    free(inspection.processes.items);
    host_files_release(&inspection.files);
    facts_release(&inspection.identity);
    return true;
}

void inspection_result_release(struct inspection_result *result)
{
    doctor_facts_release(&result->facts);
    free(result->warning);
    result->warning = NULL;
}
