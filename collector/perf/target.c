#include "collector/perf/target.h"

#include "collector/host/cgroup.h"
#include "collector/host/clock.h"
#include "collector/host/privilege.h"
#include "collector/perf/event_budget.h"
#include "collector/perf/open_errors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_SCANS = 8
};

/* Pids that cannot be sampled are warnings while one pid remains. When none does, the first of
 * those warnings becomes the error. */
static bool warn_or_fail(const struct target *target, struct warnings *warnings, size_t first,
                         struct error *err)
{
    if (target->pids.ids.count > 0) {
        return true;
    }
    if (warnings->list.count > first) {
        *err = warnings->list.items[first];
        return false;
    }
    error_set(err, "no process to sample");
    return error_remedy(err, "Give the pid of a running process other than the profiler.");
}

static void leave_out(pid_t pid, struct warnings *warnings)
{
    struct error warning;
    open_error_process(pid, &warning);
    ARRAY_PUSH(warnings->list, warning);
}

static bool find_pids(struct target *target, const struct record_options *options,
                      struct warnings *warnings, struct error *err)
{
    size_t first_warning = warnings->list.count;
    for (size_t i = 0; i < options->pid_count; i++) {
        struct thread_status status;
        if (!procfs_status(options->pids[i], &status)) {
            errno = ESRCH;
            leave_out(options->pids[i], warnings);
        } else if (status.pid != getpid() && !id_list_has(&target->pids, status.pid)) {
            ARRAY_PUSH(target->pids.ids, status.pid);
        }
    }
    return warn_or_fail(target, warnings, first_warning, err);
}

/* A pid means another process there, or none. Other targets are told of by the kernel's records,
 * and lack only what we would look up. */
static bool check_procfs(struct target *target, struct warnings *warnings, struct error *err)
{
    target->has_procfs = procfs_is_of_our_namespace();
    if (target->has_procfs) {
        return true;
    }
    error_set(err, "/proc is that of another pid namespace, or is not mounted, so %s",
              target->kind == TARGET_PIDS ? "processes cannot be found by their pids"
                                          : "names may be missing or wrong");
    error_remedy(err, "Give the profiler a /proc of its own: unshare --mount-proc profile ...\n"
                      "With nsenter, enter the mount namespace too: --pid --mount");
    if (target->kind == TARGET_PIDS) {
        return false;
    }
    ARRAY_PUSH(warnings->list, *err);
    return true;
}

bool target_construct(struct target *target, const struct record_options *options,
                      struct warnings *warnings, struct error *err)
{
    *target = (struct target){.kind = options->target,
                              .name = options->name,
                              .cgroup = -1,
                              .with_children = options->children};
    if (!check_procfs(target, warnings, err)) {
        return false;
    }
    if (target->kind == TARGET_PIDS) {
        return find_pids(target, options, warnings, err);
    }
    if (target->kind == TARGET_COMMAND) {
        if (!command_prepare(&target->command, options->command, err)) {
            return false;
        }
        ARRAY_PUSH(target->pids.ids, target->command.pid);
    } else if (target->kind == TARGET_CGROUP) {
        target->cgroup_directory = cgroup_find(options->cgroup, err);
        if (!target->cgroup_directory) {
            return false;
        }
        target->cgroup = open(target->cgroup_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (target->cgroup < 0) {
            error_from_errno(err, "cannot open %s", target->cgroup_directory);
            return error_remedy(err, "Run as root.");
        }
    }
    return true;
}

void target_destruct(struct target *target)
{
    command_finish(&target->command);
    if (target->cgroup >= 0) {
        close(target->cgroup);
    }
    free(target->cgroup_directory);
    target_threads_release(&target->threads);
    id_list_release(&target->pids);
    id_list_release(&target->in_flight);
    id_list_release(&target->departed);
    free(target->newest_on_cpu.items);
}

bool target_plan(struct target *target, const struct cpu_rings *cpu_rings,
                 struct warnings *warnings, struct error *err)
{
    if (target->kind == TARGET_CPUS || target->kind == TARGET_CGROUP) {
        return event_budget_may_sample_cpus(cpu_rings) ||
               privilege_explain_denial(
                   target->kind == TARGET_CPUS ? "sample whole CPUs" : "sample a cgroup", 0, err);
    }
    if (target->prefers_cpus && event_budget_may_sample_cpus(cpu_rings)) {
        return true;
    }
    if (target->kind == TARGET_COMMAND) {
        return event_budget_choose(cpu_rings, 1, &target->by_thread, warnings, err);
    }
    struct id_list pids = {0};
    struct id_list tids = {0};
    for (size_t i = 0; i < target->pids.ids.count; i++) {
        ARRAY_PUSH(pids.ids, target->pids.ids.items[i]);
    }
    if (target->with_children) {
        procfs_add_descendants(&pids);
    }
    for (size_t i = 0; i < pids.ids.count; i++) {
        procfs_threads(pids.ids.items[i], &tids);
    }
    id_list_release(&pids);
    bool planned =
        event_budget_choose(cpu_rings, tids.ids.count, &target->by_thread, warnings, err);
    id_list_release(&tids);
    return planned;
}

/* Attaches to the threads that are not in `seen`. Threads start meanwhile, so it looks again
 * until it finds no more. Fails with ESRCH if the process has none alive. */
static bool attach_process(struct target *target, pid_t pid, struct pair_set *seen)
{
    struct id_list tids = {0};
    int failure = ESRCH;
    for (int scan = 0, found = 1; found && scan < MOST_SCANS; scan++) {
        tids.ids.count = 0;
        procfs_threads(pid, &tids);
        found = 0;
        for (size_t i = 0; i < tids.ids.count && (!failure || failure == ESRCH); i++) {
            pid_t tid = tids.ids.items[i];
            size_t known = seen->pairs.count;
            if (pair_set_add(seen, (uint32_t)tid, 0) < known) {
                continue;
            }
            found++;
            if (!target->by_thread || event_set_attach(target->events, tid, 0)) {
                target_threads_add(&target->threads, pid, tid);
                failure = 0;
            } else if (errno != ESRCH) {
                failure = errno;
            }
        }
    }
    id_list_release(&tids);
    errno = failure;
    return failure == 0;
}

/* With --children, a process's children are listed after it is attached to, so that each of them
 * either is listed or has inherited its events. */
static bool attach_pids(struct target *target, struct warnings *warnings, struct error *err)
{
    struct pair_set seen = {0};
    struct id_list wanted = target->pids;
    size_t first_warning = warnings->list.count;
    size_t asked = wanted.ids.count;
    bool good = true;
    target->pids = (struct id_list){0};
    for (size_t i = 0; good && i < wanted.ids.count; i++) {
        pid_t pid = wanted.ids.items[i];
        size_t first = target->events->attachments.count;
        if (attach_process(target, pid, &seen)) {
            ARRAY_PUSH(target->pids.ids, pid);
        } else if (errno == ESRCH && i >= asked) {
            continue; /* a descendant that has ended, or was asked for too */
        } else if (errno == ESRCH || errno == EACCES || errno == EPERM) {
            leave_out(pid, warnings);
            event_set_close(target->events, first, target->events->attachments.count);
        } else {
            good = open_error_process(pid, err);
        }
        if (target->with_children) {
            procfs_children(pid, &wanted);
        }
    }
    id_list_release(&wanted);
    pair_set_release(&seen);
    return good && warn_or_fail(target, warnings, first_warning, err);
}

static bool attach_command(struct target *target, struct error *err)
{
    pid_t pid = target->command.pid;
    target_threads_add(&target->threads, pid, pid);
    target->events->enable_on_exec = true;
    bool attached = !target->by_thread || event_set_attach(target->events, pid, 0);
    target->events->enable_on_exec = false;
    return attached || open_error_process(pid, err);
}

static bool attach_cpus(struct target *target)
{
    return target->kind == TARGET_CGROUP
               ? event_set_attach(target->events, target->cgroup, PERF_FLAG_PID_CGROUP)
               : event_set_attach(target->events, EVERY_THREAD, 0);
}

bool target_attach(struct target *target, struct event_set *events, struct warnings *warnings,
                   struct error *err)
{
    target->events = events;
    if ((target->kind == TARGET_PIDS && !attach_pids(target, warnings, err)) ||
        (target->kind == TARGET_COMMAND && !attach_command(target, err))) {
        return false;
    }
    if (!target->by_thread && !attach_cpus(target)) {
        if (target->kind != TARGET_CGROUP || errno == EMFILE) {
            return open_error_everything(err);
        }
        error_from_errno(err, "cannot sample cgroup %s", target->cgroup_directory);
        return error_remedy(err, "It must be in the hierarchy of the perf_event controller, or in "
                                 "version 2's, and the kernel needs CONFIG_CGROUP_PERF.");
    }
    return true;
}

bool target_start(struct target *target, struct error *err)
{
    bool is_command = target->kind == TARGET_COMMAND;
    if (!is_command || !target->by_thread) { /* a command's own events start at its exec */
        event_set_enable(target->events, 0, target->events->attachments.count, true);
        target->attached_ns = clock_now_ns();
    }
    return !is_command || command_release(&target->command, err);
}

static bool attach_live_threads(struct target *target)
{
    struct id_list pids = {0};
    size_t threads = 0;
    for (size_t i = 0; i < target->threads.list.count; i++) {
        const struct target_thread *thread = &target->threads.list.items[i];
        threads += target_thread_is_live(thread);
        if (target_thread_is_live(thread) && !id_list_has(&pids, thread->pid)) {
            ARRAY_PUSH(pids.ids, thread->pid);
        }
    }
    struct pair_set seen = {0};
    bool attached = target->has_procfs && event_budget_allows(target->events->cpu_rings,
                                                              target->events->open_count + threads);
    for (size_t i = 0; attached && i < pids.ids.count; i++) {
        attached = attach_process(target, pids.ids.items[i], &seen) || errno == ESRCH;
    }
    pair_set_release(&seen);
    id_list_release(&pids);
    return attached;
}

/* The attachments from `first` on take the place of those before. */
static void take_over(struct target *target, size_t first)
{
    struct event_set *events = target->events;
    event_set_enable(events, first, events->attachments.count, true);
    target->attached_ns = clock_now_ns();
    event_set_enable(events, 0, first, false);
    event_set_close(events, 0, first);
}

bool target_reattach(struct target *target)
{
    struct event_set *events = target->events;
    size_t first = events->attachments.count;
    if (!(target->by_thread ? attach_live_threads(target) : attach_cpus(target))) {
        event_set_close(events, first, events->attachments.count);
        return false;
    }
    take_over(target, first);
    return true;
}

bool target_switch_to_cpus(struct target *target)
{
    struct event_set *events = target->events;
    size_t first = events->attachments.count;
    events->exclude_idle = true;
    if (!attach_cpus(target)) {
        events->exclude_idle = false;
        return false;
    }
    target->by_thread = false;
    target->replaced = (uint32_t)first - 1;
    take_over(target, first);
    return true;
}

void target_catch_up(struct target *target, struct id_list *late_pids)
{
    struct event_set *events = target->events;
    for (size_t i = 0; i < target->in_flight.ids.count; i++) {
        pid_t tid = target->in_flight.ids.items[i];
        size_t next = events->attachments.count;
        const struct target_thread *thread = target_threads_find(&target->threads, tid);
        if (target->by_thread && thread && !thread->exited_ns &&
            event_budget_allows(events->cpu_rings, events->open_count + 1) &&
            event_set_attach(events, tid, 0)) {
            event_set_enable(events, next, next + 1, true);
            if (target_threads_has_process(&target->threads, tid)) {
                ARRAY_PUSH(late_pids->ids, tid);
            }
        }
    }
    target->in_flight.ids.count = 0;
}

void target_attach_family(struct target *target, pid_t pid, struct id_list *attached,
                          struct id_list *denied)
{
    struct event_set *events = target->events;
    struct pair_set seen = {0};
    struct id_list family = {0};
    ARRAY_PUSH(family.ids, pid);
    for (size_t i = 0; i < family.ids.count; i++) {
        pid_t member = family.ids.items[i];
        if (i > 0 && target_threads_has_process(&target->threads, member)) {
            continue;
        }
        size_t first = events->attachments.count;
        if (attach_process(target, member, &seen)) {
            event_set_enable(events, first, events->attachments.count, true);
            ARRAY_PUSH(attached->ids, member);
        } else if (errno != ESRCH) {
            event_set_close(events, first, events->attachments.count);
            ARRAY_PUSH(denied->ids, member);
        }
        procfs_children(member, &family);
    }
    id_list_release(&family);
    pair_set_release(&seen);
}

/* A command that is itself setuid loses its events before they are enabled, so there is no record.
 */
static void notice_silent_command(struct target *target)
{
    if (target->kind == TARGET_COMMAND && target->by_thread && !target->has_reported &&
        event_set_has_ended(target->events, 0)) {
        pid_t pid = target->command.pid;
        target->has_reported = true;
        target_threads_add(&target->threads, pid, pid)->exited_ns = clock_now_ns();
        ARRAY_PUSH(target->departed.ids, pid);
    }
}

void target_regain(struct target *target, struct id_list *regained, struct id_list *denied)
{
    notice_silent_command(target);
    for (size_t i = 0; target->has_procfs && i < target->departed.ids.count; i++) {
        pid_t pid = target->departed.ids.items[i];
        struct target_thread *leader = target_threads_find(&target->threads, pid);
        struct process_usage usage;
        /* After a long stall, the pid could be another process's. */
        if (leader && leader->pid == pid && leader->exited_ns + 2 * SECOND_NS > clock_now_ns() &&
            leader->exited_ns && procfs_usage(pid, &usage) && !usage.exiting) {
            leader->exited_ns = 0;
            target_attach_family(target, pid, regained, denied);
        }
    }
    target->departed.ids.count = 0;
}
