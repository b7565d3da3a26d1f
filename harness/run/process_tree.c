#include "harness/run/process_tree.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of /proc/PID/stat. */
enum {
    NAME_FIELD = 2,
    REAPED_TIME_FIELD = 16, /* in user space; the time in the kernel follows */
};

bool process_is_alive(pid_t pid)
{
    struct thread_status status;
    if (!procfs_status(pid, &status)) {
        return false;
    }
    if (status.state != 'Z' && status.state != 'X') {
        return true;
    }
    /* A first thread that has ended before the others looks like a dead process. */
    struct id_list threads = {0};
    procfs_threads(pid, &threads);
    bool has_others = threads.ids.count > 1;
    id_list_release(&threads);
    return has_others;
}

static uint64_t reaped_cpu_ns(pid_t pid)
{
    struct host_files files = {0};
    char *line = host_read(&files, "proc/%d/stat", pid);
    char *field = line ? strrchr(line, ')') : NULL;
    for (int i = NAME_FIELD; field && i < REAPED_TIME_FIELD; i++) {
        field = strchr(field + 1, ' ');
    }
    uint64_t ticks = 0;
    for (int i = 0; field && i < 2; i++) {
        ticks += strtoull(field, &field, 10);
    }
    host_files_release(&files);
    return ticks * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t process_cpu_ns(pid_t pid)
{
    clockid_t clock = 0;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) + reaped_cpu_ns(pid) : 0;
}

bool process_ignores_children(pid_t pid)
{
    struct host_files files = {0};
    char *status = host_read(&files, "proc/%d/status", pid);
    const char *ignored = status ? host_field(status, "SigIgn") : NULL;
    bool ignores = ignored && (strtoull(ignored, NULL, 16) >> (SIGCHLD - 1) & 1);
    host_files_release(&files);
    return ignores;
}

/* Of every thread, since runtimes such as Go's and Java's fork from any. */
static void add_children(pid_t pid, struct id_list *children)
{
    struct id_list threads = {0};
    procfs_threads(pid, &threads);
    for (size_t i = 0; i < threads.ids.count; i++) {
        char *path = string_format("/proc/%d/task/%d/children", pid, threads.ids.items[i]);
        id_list_read(children, path);
        free(path);
    }
    id_list_release(&threads);
}

void process_tree_list(pid_t ancestor, const struct id_list *spared, struct id_list *pids)
{
    struct id_list found = {0};
    add_children(ancestor, &found);
    for (size_t i = 0; i < found.ids.count; i++) {
        pid_t pid = found.ids.items[i];
        if (!id_list_has(spared, pid) && !id_list_has(pids, pid) && process_is_alive(pid)) {
            ARRAY_PUSH(pids->ids, pid);
            add_children(pid, &found);
        }
    }
    id_list_release(&found);
}

/* Only our own children are signalled, since their ids cannot pass to a stranger before we reap
 * them. Their orphans become our children in turn. */
void process_tree_end(const struct id_list *spared)
{
    for (size_t ended = 1; ended > 0;) {
        struct id_list children = {0};
        add_children(getpid(), &children);
        ended = 0;
        for (size_t i = 0; i < children.ids.count; i++) {
            pid_t child = children.ids.items[i];
            if (!id_list_has(spared, child) && kill(child, SIGKILL) == 0) {
                children.ids.items[ended++] = child;
            }
        }
        for (size_t i = 0; i < ended; i++) {
            waitpid(children.ids.items[i], NULL, __WALL);
        }
        id_list_release(&children);
    }
}
