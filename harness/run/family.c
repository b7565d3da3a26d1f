#include "harness/run/family.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

void family_list(pid_t ancestor, const struct id_list *spared, struct id_list *pids)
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
void family_end(const struct id_list *spared)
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
