#include "collector/survey/parts.h"

#include "model/cpu_list.h"

#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>

/* Both are settings of a thread, and the first thread need not have the others'. */
struct thread_tally {
    size_t threads;
    size_t roaming;
    bool lacks_affinity;
    bool lacks_seccomp;
    bool filtered; /* of the process at hand */
    long filters;
};

static const char *after_colon(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncmp(line, name, length) == 0 && line[length] == ':' ? line + length + 1 : NULL;
}

static bool tally_affinity(struct survey *survey, struct thread_tally *tally, const char *allowed)
{
    struct cpu_list cpus = {0};
    struct error ignored;
    bool parsed = cpu_list_parse(&cpus, allowed, &ignored);
    if (cpus.cpus.count > 1 && tally->roaming++ == 0) {
        profile_set_fact(survey->facts, "pinning.allowed", allowed + strspn(allowed, " \t"));
    }
    cpu_list_release(&cpus);
    return parsed;
}

static void tally_thread(struct survey *survey, struct thread_tally *tally, char *status)
{
    bool has_affinity = false;
    bool has_seccomp = false;
    for (char *line; (line = host_next_line(&status));) {
        const char *allowed = after_colon(line, "Cpus_allowed_list");
        const char *mode = after_colon(line, "Seccomp");
        const char *filters = after_colon(line, "Seccomp_filters");
        if (allowed) {
            has_affinity = tally_affinity(survey, tally, allowed);
        } else if (mode) {
            char *end = NULL;
            tally->filtered |= strtol(mode, &end, 10) != SECCOMP_MODE_DISABLED;
            has_seccomp = end != mode;
        } else if (filters && strtol(filters, NULL, 10) > tally->filters) {
            tally->filters = strtol(filters, NULL, 10);
        }
    }
    tally->threads++;
    tally->lacks_affinity |= !has_affinity;
    tally->lacks_seccomp |= !has_seccomp;
}

static void tally_process(struct survey *survey, struct thread_tally *tally, int pid)
{
    size_t earlier = tally->threads;
    struct host_names threads = host_list(&survey->files, "proc/%d/task", pid);
    for (size_t i = 0; i < threads.names.count; i++) {
        char *status =
            host_read(&survey->files, "proc/%d/task/%s/status", pid, threads.names.items[i]);
        if (status) {
            tally_thread(survey, tally, status);
        }
    }
    host_names_release(&threads);
    if (tally->threads == earlier) {
        tally_thread(survey, tally, host_read(&survey->files, "proc/%d/status", pid));
    }
}

void survey_processes(struct survey *survey)
{
    struct thread_tally tally = {0};
    struct listing filtered = {0};
    for (size_t i = 0; i < survey->request->pid_count; i++) {
        int pid = survey->request->pids[i];
        tally.filtered = false;
        tally.filters = 0;
        bool was_whole = !tally.lacks_affinity && !tally.lacks_seccomp;
        tally_process(survey, &tally, pid);
        if (was_whole && (tally.lacks_affinity || tally.lacks_seccomp)) {
            survey_unread(survey, "seccomp");
            survey_unread(survey, "pinning");
        }
        if (tally.filters > 0) {
            listing_add(&filtered, "pid %d (%ld filter%s)", pid, tally.filters,
                        tally.filters == 1 ? "" : "s");
        } else if (tally.filtered) {
            listing_add(&filtered, "pid %d", pid);
        }
    }
    if (filtered.count > 0 || !tally.lacks_seccomp) {
        listing_finish(&filtered, survey, "seccomp.filtered");
    }
    if (tally.roaming > 0 || !tally.lacks_affinity) {
        fact_format(survey->facts, "pinning.roaming", "%zu", tally.roaming);
        fact_format(survey->facts, "pinning.threads", "%zu", tally.threads);
    }
    fact_format(survey->facts, "process.pid", "%d", survey->request->pids[0]);
}
