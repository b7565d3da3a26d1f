#include "harness/run/supervisor.h"

#include "collector/host/clock.h"
#include "harness/run/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUPERVISOR_NAME "flamerig-run"

enum {
    WATCH_MILLISECONDS = 250
};

/* In memory that both processes see. */
struct supervisor {
    pid_t parent;
    const char *volatile phase;
    bool stopping;
    bool winding_up;
    bool finished;
    bool succeeded;
    struct error error;
    max_align_t report[];
};

static sigset_t awaited_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void supervisor_announce(struct supervisor *supervisor, const char *phase)
{
    supervisor->phase = phase;
}

bool supervisor_pause(struct supervisor *supervisor, uint64_t most_ns, struct error *err)
{
    sigset_t signals = awaited_signals();
    struct timespec most = {(time_t)(most_ns / SECOND_NS), (long)(most_ns % SECOND_NS)};
    int number = sigtimedwait(&signals, NULL, &most);
    supervisor->stopping |= (number > 0 && number != SIGCHLD) || getppid() != supervisor->parent;
    return supervisor->winding_up || !supervisor->stopping || error_set(err, "interrupted");
}

void supervisor_wind_up(struct supervisor *supervisor)
{
    supervisor->winding_up = true;
    supervisor->phase = "cleaning up";
}

/* Both names, so that `pkill profile` and `pkill -f` leave the supervisor to clean up. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    char words[4096];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, words, sizeof words) : 0;
    if (length > 0) {
        memset(program_invocation_name, 0, (size_t)length);
        snprintf(program_invocation_name, (size_t)length, SUPERVISOR_NAME);
    }
    if (file >= 0) {
        close(file);
    }
}

static _Noreturn void supervise(struct supervisor *supervisor, const struct supervisor_task *task)
{
    setsid();
    take_own_name();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    supervisor->succeeded =
        supervisor_pause(supervisor, 0, &supervisor->error) &&
        task->work(supervisor, task->order, supervisor->report, &supervisor->error);
    process_tree_end(&(struct id_list){0});
    supervisor->finished = true;
    _exit(0);
}

/* Returns the supervisor's status. */
static int watch(const struct supervisor *supervisor, pid_t pid, const struct watcher *watcher)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigset_t usual;
    sigprocmask(SIG_BLOCK, &child_ended, &usual);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (!watcher->carry_on(watcher->context, supervisor->phase)) {
            kill(pid, SIGTERM);
        }
        sigtimedwait(&child_ended, NULL,
                     &(struct timespec){.tv_nsec = WATCH_MILLISECONDS * (long)MILLISECOND_NS});
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return status;
}

static bool fork_and_watch(struct supervisor *supervisor, const struct supervisor_task *task,
                           const struct watcher *watcher, struct error *err)
{
    sigset_t signals = awaited_signals();
    sigset_t usual;
    sigprocmask(SIG_BLOCK, &signals, &usual);
    pid_t pid = fork();
    if (pid == 0) {
        supervise(supervisor, task);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (pid < 0) {
        return error_from_errno(err, "cannot start a run");
    }
    int status = watch(supervisor, pid, watcher);
    if (!supervisor->finished) {
        return error_set(err, "the run's process " SUPERVISOR_NAME " ended early (%s)",
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an error");
    }
    *err = supervisor->error;
    return supervisor->succeeded;
}

bool supervisor_run(const struct supervisor_task *task, const struct watcher *watcher,
                    struct error *err)
{
    size_t size = sizeof(struct supervisor) + task->report_size;
    struct supervisor *supervisor = memory_new_shared(size);
    supervisor->parent = getpid();
    supervisor->phase = "setting up";
    memcpy(supervisor->report, task->report, task->report_size);

    /* A shell can leave us children that are not the run's, such as a tee of our output. */
    struct id_list inherited = {0};
    process_tree_list(getpid(), &(struct id_list){0}, &inherited);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool succeeded = fork_and_watch(supervisor, task, watcher, err);
    process_tree_end(&inherited);
    id_list_release(&inherited);

    memcpy(task->report, supervisor->report, task->report_size);
    munmap(supervisor, size);
    return succeeded;
}
