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

#define KEEPER_NAME "flamerig-run"

enum {
    WATCH_MILLISECONDS = 250
};

/* In memory that both processes see. */
struct keeper {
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

void keeper_announce(struct keeper *keeper, const char *phase)
{
    keeper->phase = phase;
}

bool keeper_pause(struct keeper *keeper, uint64_t most_ns, struct error *err)
{
    sigset_t signals = awaited_signals();
    struct timespec most = {(time_t)(most_ns / SECOND_NS), (long)(most_ns % SECOND_NS)};
    int number = sigtimedwait(&signals, NULL, &most);
    keeper->stopping |= (number > 0 && number != SIGCHLD) || getppid() != keeper->parent;
    return keeper->winding_up || !keeper->stopping || error_set(err, "interrupted");
}

void keeper_wind_up(struct keeper *keeper)
{
    keeper->winding_up = true;
    keeper->phase = "cleaning up";
}

/* Both names, so that `pkill profile` and `pkill -f` leave the keeper to clean up. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, KEEPER_NAME);
    char words[4096];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, words, sizeof words) : 0;
    if (length > 0) {
        memset(program_invocation_name, 0, (size_t)length);
        snprintf(program_invocation_name, (size_t)length, KEEPER_NAME);
    }
    if (file >= 0) {
        close(file);
    }
}

static _Noreturn void keep(struct keeper *keeper, const struct keeper_task *task)
{
    setsid();
    take_own_name();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    keeper->succeeded = keeper_pause(keeper, 0, &keeper->error) &&
                        task->work(keeper, task->order, keeper->report, &keeper->error);
    family_end(&(struct id_list){0});
    keeper->finished = true;
    _exit(0);
}

/* Returns the keeper's status. */
static int watch(const struct keeper *keeper, pid_t pid, const struct watcher *watcher)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigset_t usual;
    sigprocmask(SIG_BLOCK, &child_ended, &usual);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (!watcher->carry_on(watcher->context, keeper->phase)) {
            kill(pid, SIGTERM);
        }
        sigtimedwait(&child_ended, NULL,
                     &(struct timespec){.tv_nsec = WATCH_MILLISECONDS * (long)MILLISECOND_NS});
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return status;
}

static bool fork_and_watch(struct keeper *keeper, const struct keeper_task *task,
                           const struct watcher *watcher, struct error *err)
{
    sigset_t signals = awaited_signals();
    sigset_t usual;
    sigprocmask(SIG_BLOCK, &signals, &usual);
    pid_t pid = fork();
    if (pid == 0) {
        keep(keeper, task);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (pid < 0) {
        return error_from_errno(err, "cannot start a run");
    }
    int status = watch(keeper, pid, watcher);
    if (!keeper->finished) {
        return error_set(err, "the run's process " KEEPER_NAME " ended early (%s)",
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an error");
    }
    *err = keeper->error;
    return keeper->succeeded;
}

bool keeper_run(const struct keeper_task *task, const struct watcher *watcher, struct error *err)
{
    size_t size = sizeof(struct keeper) + task->report_size;
    struct keeper *keeper =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (keeper == MAP_FAILED) {
        out_of_memory();
    }
    keeper->parent = getpid();
    keeper->phase = "setting up";
    memcpy(keeper->report, task->report, task->report_size);

    /* A shell can leave us children that are not the run's, such as a tee of our output. */
    struct id_list inherited = {0};
    family_list(getpid(), &(struct id_list){0}, &inherited);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool succeeded = fork_and_watch(keeper, task, watcher, err);
    family_end(&inherited);
    id_list_release(&inherited);

    memcpy(task->report, keeper->report, task->report_size);
    munmap(keeper, size);
    return succeeded;
}
