#include "collector/doctor/inspect.h"

#include "collector/doctor/inspection.h"
#include "collector/host/identity.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool check_root(struct host_files *files, struct error *err)
{
    static const char advice[] = "Give the directory that holds the saved proc, sys and boot.";
    struct stat status;
    if (stat(files->root, &status) != 0) {
        error_from_errno(err, "cannot read %s", files->root);
        return error_remedy(err, advice);
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(err, "%s is not a directory", files->root);
        return error_remedy(err, "%s If this is an archive, unpack it first.", advice);
    }
    return true;
}

static void note_wrong_root(struct inspection *inspection)
{
    static const char *const directories[] = {"proc", "sys/devices", "sys/class", "boot"};
    size_t entries = 0;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        struct host_names names = host_list(&inspection->files, "%s", directories[i]);
        entries += names.names.count;
        host_names_release(&names);
    }
    if (entries == 0) {
        profile_note(inspection->facts,
                     "%s holds no saved proc, sys or boot. Give the directory that does.",
                     inspection->files.root);
    }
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
    /* Not so in a container, under hidepid, or in most saved copies. */
    facts_set(&inspection->facts->facts, "survey.every-process",
              inspection_find_process(inspection, "kthreadd") == 2 ? "yes" : "no");
}

/* Sets clock.available, clock.hypervisor and, of a running host, clock.in-vdso (yes or no),
 * clock.library-ns and clock.kernel-ns. */
static void inspect_clock(struct inspection *inspection, struct clock_timings *timings)
{
    struct host_files *files = &inspection->files;
    inspection_set_read(inspection, "clocksource", "clock.available",
                        host_read(files, CLOCK_SOURCE_DIRECTORY "/available_clocksource"));
    inspection_set_read(inspection, "clocksource", FACT_CLOCK_SOURCE,
                        host_read(files, CLOCK_SOURCE_DIRECTORY "/current_clocksource"));
    const char *hypervisor = host_read(files, "sys/hypervisor/type");
    if (hypervisor) {
        facts_set(&inspection->facts->facts, "clock.hypervisor", hypervisor);
    }
    if (!inspection_is_live(inspection)) {
        return;
    }
    clock_time_calls(timings);
    const struct clock_timing *usual = &timings->calls[CLOCK_CALL_MONOTONIC];
    facts_set(&inspection->facts->facts, "clock.in-vdso", usual->enters_kernel ? "no" : "yes");
    facts_format(&inspection->facts->facts, "clock.library-ns", "%.0f", usual->library_ns);
    facts_format(&inspection->facts->facts, "clock.kernel-ns", "%.0f", usual->system_call_ns);
}

struct profile *inspect_host(const struct inspection_request *request,
                             struct clock_timings *timings, struct error *err)
{
    struct inspection inspection = {.request = request, .files = {.root = request->root}};
    if (request->root ? !check_root(&inspection.files, err) : !check_pids(request, err)) {
        return NULL;
    }
    inspection.facts = profile_new();
    facts_set(&inspection.facts->facts, "survey.live", request->root ? "no" : "yes");
    if (request->root) {
        note_wrong_root(&inspection);
    }
    host_identify(&inspection.files, &inspection.facts->facts);
    inspect_clock(&inspection, timings);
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
    return inspection.facts;
}
