#include "collector/perf/open_errors.h"

#include "collector/host/procfs.h"
#include "model/base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CONTAINER_REMEDY                                                                           \
    "Start the container with --cap-add PERFMON --cap-add SYS_PTRACE (SYS_ADMIN before Linux "     \
    "5.8),\nor profile it from the host, by --pid or --cgroup."

static long paranoia(void)
{
    return procfs_kernel_setting("perf_event_paranoid", 2);
}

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
        return error_remedy(err, CONTAINER_REMEDY);
    }
    if (is_denial(number)) {
        errno = number;
        return open_error_privilege("sample at all", 2, err);
    }
    error_set(err, "cannot sample: perf_event_open fails: %s", strerror(number));
    return error_remedy(err,
                        "Flamerig needs Linux 4.14 or later, with CONFIG_PERF_EVENTS. Sandboxes "
                        "such as gVisor and WSL 1 do not have it.");
}

bool open_error_privilege(const char *what, int needed, struct error *err)
{
    if (paranoia() <= needed) {
        error_from_errno(err, "cannot %s: a security policy forbids it", what);
        return error_remedy(err,
                            "kernel.perf_event_paranoid allows it. Look for a denial by SELinux, "
                            "AppArmor or kernel lockdown in: dmesg");
    }
    error_set(err, "cannot %s: kernel.perf_event_paranoid is %ld", what, paranoia());
    if (geteuid() == 0) {
        return error_remedy(err,
                            "This root lacks CAP_PERFMON, as in a container.\n" CONTAINER_REMEDY);
    }
    return error_remedy(err,
                        "Run as root or with CAP_PERFMON, or allow it for every user:\n"
                        "sudo sysctl kernel.perf_event_paranoid=%d",
                        needed);
}

bool open_error_event(const struct sampled_event *event, struct error *err)
{
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV) {
        error_set(err, "this machine cannot sample %s: it has no such counter", event->type.name);
        return error_remedy(err, "Virtual machines often have no PMU. Use: --event cpu-clock");
    }
    error_from_errno(err, "cannot sample %s", event->type.name);
    return error_remedy(err, "Try it without modifiers, or use: --event cpu-clock");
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
