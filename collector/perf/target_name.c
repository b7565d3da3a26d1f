#include "collector/perf/target_name.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/perf/open_errors.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const uint64_t SHORTEST_PAUSE_NS = 200 * MILLISECOND_NS;

enum {
    COMMAND_LENGTH = 15, /* as much of a name as the kernel keeps for a program */
    PAUSE_TO_COST = 2000 /* while the service runs, looking for more of it takes 0.05% of a CPU */
};

void target_name_list(const char *name, struct id_list *pids)
{
    struct id_list all = {0};
    struct host_files files = {0};
    procfs_processes(&all);
    for (size_t i = 0; i < all.ids.count; i++) {
        pid_t pid = all.ids.items[i];
        const char *command = host_read(&files, "proc/%d/comm", pid);
        struct process_usage usage;
        if (command && strncmp(command, name, COMMAND_LENGTH) == 0 && pid != getpid() &&
            procfs_usage(pid, &usage) && usage.parent != getpid() &&
            !(usage.exiting && usage.threads <= 1)) {
            ARRAY_PUSH(pids->ids, pid);
        }
    }
    host_files_release(&files);
    id_list_release(&all);
}

static bool is_followed(const struct target *target, pid_t pid)
{
    for (size_t i = 0; i < target->threads.list.count; i++) {
        const struct target_thread *thread = &target->threads.list.items[i];
        if (thread->pid == pid && target_thread_is_live(thread)) {
            return true;
        }
    }
    return false;
}

static void close_ended(struct target *target)
{
    for (size_t i = 0; target->by_thread && i < target->events->attachments.count; i++) {
        if (event_set_has_ended(target->events, i)) {
            event_set_close(target->events, i, i + 1);
        }
    }
}

static void renew_pids(struct target *target, const struct id_list *found)
{
    size_t kept = 0;
    for (size_t i = 0; i < target->pids.ids.count; i++) {
        pid_t pid = target->pids.ids.items[i];
        if (is_followed(target, pid) && !id_list_has(found, pid)) {
            target->pids.ids.items[kept++] = pid;
        }
    }
    target->pids.ids.count = kept;
    for (size_t i = 0; i < found->ids.count; i++) {
        ARRAY_PUSH(target->pids.ids, found->ids.items[i]);
    }
}

/* Looks more often while a process that it follows has lately exited, as at a restart. */
static bool is_due(struct target *target, uint64_t now_ns)
{
    bool is_down = target->name_search.found_none;
    bool has_exits = target->exits != target->name_search.exits;
    return now_ns >= target->name_search.last_ns +
                         (is_down || has_exits ? SHORTEST_PAUSE_NS : target->name_search.pause_ns);
}

void target_name_follow(struct target *target, struct id_list *found, struct warnings *warnings)
{
    if (!target->name || !is_due(target, clock_now_ns())) {
        return;
    }
    uint64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    struct id_list named = {0};
    struct id_list denied = {0};
    target_name_list(target->name, &named);
    uint64_t pause_ns = PAUSE_TO_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    for (size_t i = 0; i < named.ids.count; i++) {
        if (!is_followed(target, named.ids.items[i])) {
            target_threads_disown(&target->threads, named.ids.items[i]);
            target_attach_family(target, named.ids.items[i], found, &denied);
        }
    }
    if (denied.ids.count > 0 && !target->name_search.was_denied) {
        struct error warning;
        errno = EACCES;
        open_error_process(denied.ids.items[0], &warning);
        ARRAY_PUSH(warnings->list, warning);
    }
    if (found->ids.count > 0) {
        close_ended(target);
        renew_pids(target, found);
    }
    target->name_search = (struct name_search){
        .last_ns = clock_now_ns(),
        .pause_ns = pause_ns > SHORTEST_PAUSE_NS ? pause_ns : SHORTEST_PAUSE_NS,
        .exits = target->exits,
        .found_none = named.ids.count == 0,
        .was_denied = target->name_search.was_denied || denied.ids.count > 0,
    };
    id_list_release(&named);
    id_list_release(&denied);
}
