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

static void note_wrong_root(struct survey *survey)
{
    static const char *const directories[] = {"proc", "sys/devices", "sys/class", "boot"};
    size_t entries = 0;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        struct host_names names = host_list(&survey->files, "%s", directories[i]);
        entries += names.names.count;
        host_names_release(&names);
    }
    if (entries == 0) {
        profile_note(survey->facts,
                     "%s holds no saved proc, sys or boot. Give the directory that does.",
                     survey->files.root);
    }
}

static bool check_pids(const struct survey_request *request, struct error *err)
{
    for (size_t i = 0; i < request->pid_count; i++) {
        if (kill(request->pids[i], 0) != 0 && errno == ESRCH) {
            error_set(err, "there is no process with pid %d", request->pids[i]);
            return error_remedy(err, "It may have exited. Find the pid again, with pgrep.");
        }
    }
    return true;
}

static void list_processes(struct survey *survey)
{
    struct host_names entries = host_list(&survey->files, "proc");
    for (size_t i = 0; i < entries.names.count; i++) {
        struct survey_process process = {.pid = (int)strtol(entries.names.items[i], NULL, 10)};
        if (process.pid <= 0) {
            continue;
        }
        const char *name = host_read(&survey->files, "proc/%d/comm", process.pid);
        if (!name) {
            name = host_field(host_read(&survey->files, "proc/%d/status", process.pid), "Name");
        }
        snprintf(process.name, sizeof process.name, "%s", name ? name : "?");
        ARRAY_PUSH(survey->processes, process);
    }
    host_names_release(&entries);
    /* Not so in a container, under hidepid, or in most saved copies. */
    profile_set_fact(survey->facts, "survey.every-process",
                     survey_find_process(survey, "kthreadd") == 2 ? "yes" : "no");
}

/* Sets clock.available, clock.hypervisor and, of a running host, clock.in-vdso (yes or no),
 * clock.library-ns and clock.kernel-ns. */
static void survey_clock(struct survey *survey, struct clock_timings *timings)
{
    struct host_files *files = &survey->files;
    survey_set_read(survey, "clocksource", "clock.available",
                    host_read(files, CLOCK_SOURCE_DIRECTORY "/available_clocksource"));
    survey_set_read(survey, "clocksource", FACT_CLOCK_SOURCE,
                    host_read(files, CLOCK_SOURCE_DIRECTORY "/current_clocksource"));
    const char *hypervisor = host_read(files, "sys/hypervisor/type");
    if (hypervisor) {
        profile_set_fact(survey->facts, "clock.hypervisor", hypervisor);
    }
    if (!survey_is_live(survey)) {
        return;
    }
    clock_time_calls(timings);
    const struct clock_timing *usual = &timings->calls[CLOCK_CALL_MONOTONIC];
    profile_set_fact(survey->facts, "clock.in-vdso", usual->enters_kernel ? "no" : "yes");
    fact_format(survey->facts, "clock.library-ns", "%.0f", usual->library_ns);
    fact_format(survey->facts, "clock.kernel-ns", "%.0f", usual->system_call_ns);
}

struct profile *survey_host(const struct survey_request *request, struct clock_timings *timings,
                            struct error *err)
{
    struct survey survey = {.request = request, .files = {.root = request->root}};
    if (request->root ? !check_root(&survey.files, err) : !check_pids(request, err)) {
        return NULL;
    }
    survey.facts = profile_new();
    profile_set_fact(survey.facts, "survey.live", request->root ? "no" : "yes");
    if (request->root) {
        note_wrong_root(&survey);
    }
    host_identify(&survey.files, survey.facts);
    survey_clock(&survey, timings);
    if (!request->clock_only) {
        list_processes(&survey);
        survey_perf_access(&survey);
        survey_audit(&survey);
        survey_cpu(&survey);
        survey_interrupts(&survey);
        survey_network(&survey);
    }
    if (request->pid_count > 0) {
        survey_processes(&survey);
        survey_debug_info(&survey);
    }
    free(survey.processes.items);
    host_files_release(&survey.files);
    return survey.facts;
}
