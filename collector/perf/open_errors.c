#include "collector/perf/open_errors.h"

#include "collector/host/privilege.h"
#include "collector/host/procfs.h"
#include "model/base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_denial(int number)
{
    return number == EACCES || number == EPERM;
}

bool open_error_everything(struct error *err)
{
    int number = errno;
    if (number == EMFILE || number == ENFILE) {
        return open_error_descriptors(0, err);
    }
    /* The kernel's own checks answer EACCES; a container's filter answers EPERM or ENOSYS. */
    if ((number == EPERM || number == ENOSYS) && procfs_own_status("Seccomp", 10) != 0) {
        error_set(err,
                  "cannot sample: a seccomp filter, as containers have, blocks perf_event_open");
        return error_remedy(err, PRIVILEGE_CONTAINER_REMEDY);
    }
    if (is_denial(number)) {
        errno = number;
        return privilege_explain_denial("sample at all", 2, err);
    }
    error_set(err, "cannot sample: perf_event_open fails: %s", strerror(number));
    return error_remedy(err,
                        "Flamerig needs Linux 4.14 or later, with CONFIG_PERF_EVENTS. Sandboxes "
                        "such as gVisor and WSL 1 do not have it.");
}

bool open_error_event(const struct sampled_event *event, struct error *err)
{
    const char *name = event->type.name;
    if (event->attr.type == PERF_TYPE_TRACEPOINT) {
        error_from_errno(err, "cannot sample %s", name);
        return error_remedy(
            err, is_denial(errno) ? "Run as root. The kernel lets nobody sample a few tracepoints."
                                  : "The kernel may say why in: dmesg");
    }
    if (event->attr.precise_ip > 0 && (errno == EOPNOTSUPP || errno == EINVAL)) {
        error_set(err, "this machine cannot sample %s so precisely", name);
        return error_remedy(err, "For the most precision that it has, if any, use :P.");
    }
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV) {
        error_set(err, "this machine cannot sample %s: it has no such counter", name);
        return error_remedy(err, "Virtual machines often have no PMU. Use: --event cpu-clock");
    }
    error_from_errno(err, "cannot sample %s", name);
    return error_remedy(err, "%sTry it without modifiers, or use: --event cpu-clock",
                        event->attr.type >= PERF_TYPE_MAX ? "Some PMUs can only count. " : "");
}

bool open_error_process(pid_t pid, struct error *err)
{
    int number = errno;
    struct thread_status status;
    if (number == ESRCH || !procfs_status(pid, &status)) {
        error_set(err, "pid %d is not running", pid);
        return error_remedy(err,
                            "It may have exited, or be in another pid namespace. Find it with: "
                            "pgrep -a NAME");
    }
    if (number == EMFILE || number == ENFILE) {
        return open_error_descriptors(0, err);
    }
    if (!is_denial(number)) {
        error_set(err, "cannot sample pid %d (%s): %s", pid, status.name, strerror(number));
        return error_remedy(err, "Try --event cpu-clock, or sample whole CPUs with --all.");
    }
    if (status.user != getuid()) {
        error_set(err, "cannot sample pid %d (%s): it belongs to user %u, and we are user %u", pid,
                  status.name, status.user, getuid());
    } else {
        error_set(err, "cannot sample pid %d (%s): it has, or once had, privileges that we lack",
                  pid, status.name);
    }
    return error_remedy(err, "Run as root, or with CAP_PERFMON and CAP_SYS_PTRACE.");
}

bool open_error_descriptors(size_t needed, struct error *err)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (needed > limit.rlim_max) {
        error_set(err,
                  "sampling needs %s descriptors, one for each thread on each CPU, and the limit "
                  "on open files is %s",
                  grouped(needed).digits, grouped(limit.rlim_max).digits);
    } else {
        error_set(err, "out of descriptors: the limit on open files is %s",
                  grouped(limit.rlim_max).digits);
        needed = limit.rlim_max + 1024;
    }
    return error_remedy(err, "Raise it for this shell: sudo prlimit --pid $$ --nofile=%zu", needed);
}

bool open_error_locked_memory(size_t wanted, struct error *err)
{
    return error_remedy(err,
                        "Run as root or with CAP_IPC_LOCK, or raise the locked-memory limit "
                        "(ulimit -l) for this shell:\nsudo prlimit --pid $$ --memlock=%zu",
                        wanted);
}
