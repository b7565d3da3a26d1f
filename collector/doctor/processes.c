/* Finds whether the processes' threads have seccomp filters, and whether they are pinned. */
#include "collector/doctor/inspectors.h"

#include "model/cpu_list.h"

#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOT_SHOWN = -1,
    FEW_SWITCHES = 1000, /* a thread with fewer has done little but start others */
};

/* From /proc/PID/task/TID/status. Every thread is read, since each has its own affinity and seccomp
 * mode. */
struct thread_status {
    int pid;
    int tid;
    long parent;
    bool sleeps;
    long switches;
    long seccomp_mode;
    long filters;
    size_t cpu_count; /* 0 if it is not shown */
    int first_cpu;
    char allowed[64];
};

struct threads {
    ARRAY(struct thread_status) threads;
};

static long number_in(const char *value)
{
    char *end = NULL;
    long number = strtol(value, &end, 10);
    return end > value && number >= 0 ? number : NOT_SHOWN;
}

static void take_affinity(struct thread_status *thread, const char *allowed)
{
    struct cpu_list cpus = {0};
    struct error ignored;
    if (cpu_list_parse(&cpus, allowed, &ignored) && cpus.cpus.count > 0) {
        thread->cpu_count = cpus.cpus.count;
        thread->first_cpu = cpus.cpus.items[0];
        snprintf(thread->allowed, sizeof thread->allowed, "%s", allowed);
    }
    cpu_list_release(&cpus);
}

static struct thread_status parse_status(int pid, int tid, char *status)
{
    struct thread_status thread = {pid, tid, .switches = NOT_SHOWN, .seccomp_mode = NOT_SHOWN};
    for (char *value; (value = host_next_line(&status));) {
        const char *name = strsep(&value, ":");
        if (!value) {
            continue;
        }
        value += strspn(value, " \t");
        if (strcmp(name, "Cpus_allowed_list") == 0) {
            take_affinity(&thread, value);
        } else if (strcmp(name, "Seccomp") == 0) {
            thread.seccomp_mode = number_in(value);
        } else if (strcmp(name, "Seccomp_filters") == 0) {
            thread.filters = number_in(value);
        } else if (strcmp(name, "PPid") == 0) {
            thread.parent = number_in(value);
        } else if (strcmp(name, "State") == 0) {
            thread.sleeps = *value == 'S';
        } else if (strcmp(name, "voluntary_ctxt_switches") == 0) {
            thread.switches = number_in(value);
        }
    }
    return thread;
}

static void add_thread(struct inspection *inspection, struct threads *list,
                       struct thread_status thread)
{
    if (thread.seccomp_mode == NOT_SHOWN) {
        inspection_explain_failed_read(inspection, CHECK_SECCOMP);
    }
    if (thread.cpu_count == 0) {
        inspection_explain_failed_read(inspection, CHECK_PINNING);
    }
    ARRAY_PUSH(list->threads, thread);
}

static void add_process(struct inspection *inspection, struct threads *list, int pid)
{
    size_t earlier = list->threads.count;
    struct host_names tasks = host_list(&inspection->files, "proc/%d/task", pid);
    for (size_t i = 0; i < tasks.names.count; i++) {
        const char *tid = tasks.names.items[i];
        char *status = host_read(&inspection->files, "proc/%d/task/%s/status", pid, tid);
        if (status) {
            add_thread(inspection, list, parse_status(pid, (int)number_in(tid), status));
        }
    }
    host_names_release(&tasks);
    if (list->threads.count == earlier) {
        char *status = host_read(&inspection->files, "proc/%d/status", pid);
        add_thread(inspection, list, parse_status(pid, pid, status));
    }
}

static void inspect_seccomp(struct inspection *inspection, const struct threads *list)
{
    struct listing filtered = {0};
    bool knows_all = true;
    int listed = 0;
    for (size_t i = 0; i < list->threads.count; i++) {
        const struct thread_status *thread = &list->threads.items[i];
        knows_all &= thread->seccomp_mode != NOT_SHOWN;
        if (thread->seccomp_mode <= SECCOMP_MODE_DISABLED || thread->pid == listed) {
            continue;
        }
        listed = thread->pid;
        if (thread->filters > 1) {
            listing_add(&filtered, "pid %d (%ld filters)", listed, thread->filters);
        } else {
            listing_add(&filtered, "pid %d", listed);
        }
    }
    if (filtered.count > 0 || knows_all) {
        listing_finish(&filtered, inspection, DOCTOR_SECCOMP_FILTERED);
    }
}

/* The main thread that started pinned workers and has slept since, as nginx's master does. */
static bool is_supervisor(const struct thread_status *thread, const struct threads *list)
{
    if (thread->tid != thread->pid || !thread->sleeps || thread->switches == NOT_SHOWN ||
        thread->switches >= FEW_SWITCHES) {
        return false;
    }
    for (size_t i = 0; i < list->threads.count; i++) {
        const struct thread_status *worker = &list->threads.items[i];
        if (worker->cpu_count == 1 &&
            (worker->pid == thread->pid || worker->parent == thread->pid)) {
            return true;
        }
    }
    return false;
}

static void inspect_pinning(struct inspection *inspection, const struct threads *list)
{
    size_t unpinned = 0;
    size_t supervisors = 0;
    bool knows_all = true;
    for (size_t i = 0; i < list->threads.count; i++) {
        const struct thread_status *thread = &list->threads.items[i];
        knows_all &= thread->cpu_count > 0;
        if (thread->cpu_count <= 1) {
            continue;
        }
        if (is_supervisor(thread, list)) {
            supervisors++;
        } else if (unpinned++ == 0) {
            doctor_fact_format(inspection->facts, DOCTOR_PINNING_FIRST, "%d", thread->tid);
            doctor_fact_format(inspection->facts, DOCTOR_PINNING_CPU, "%d", thread->first_cpu);
            doctor_fact_set(inspection->facts, DOCTOR_PINNING_ALLOWED, thread->allowed);
        }
    }
    if (unpinned > 0 || knows_all) {
        doctor_fact_format(inspection->facts, DOCTOR_PINNING_UNPINNED, "%zu", unpinned);
        doctor_fact_format(inspection->facts, DOCTOR_PINNING_SUPERVISORS, "%zu", supervisors);
        doctor_fact_format(inspection->facts, DOCTOR_PINNING_THREADS, "%zu", list->threads.count);
    }
}

void inspect_processes(struct inspection *inspection)
{
    struct threads list = {0};
    for (size_t i = 0; i < inspection->request->pid_count; i++) {
        add_process(inspection, &list, inspection->request->pids[i]);
    }
    inspect_seccomp(inspection, &list);
    inspect_pinning(inspection, &list);
    doctor_fact_format(inspection->facts, DOCTOR_PROCESS_PID, "%d", inspection->request->pids[0]);
    free(list.threads.items);
}
