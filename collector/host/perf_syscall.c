#include "collector/host/perf_syscall.h"

#include <sys/syscall.h>
#include <unistd.h>

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
              unsigned long flags)
{
    /* A kernel that rejects the size writes its own into the attr. */
    struct perf_event_attr copy = *attr;
    copy.size = sizeof copy;
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);
}

bool perf_can_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
    int descriptor = perf_open(attr, pid, cpu, NO_GROUP, 0);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return descriptor >= 0;
}
