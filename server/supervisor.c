#include "server/supervisor.h"

#include "server/steering.h"
#include "server/worker.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEWER_WORKERS "Start fewer --workers, or raise the limit on processes (ulimit -u)."

struct slot {
    struct worker *worker;
    pid_t process; /* 0 unless there is a child to wait for */
    bool has_thread;
    pthread_t thread;
    atomic_int thread_error;
};

struct supervisor {
    const struct options *options;
    int stop; /* an eventfd that every worker watches */
    sigset_t signals;
    int count;
    struct slot slots[];
};

static bool open_workers(struct supervisor *supervisor, struct failure *failure)
{
    const struct options *options = supervisor->options;
    int listener = -1;
    for (int i = 0; i < supervisor->count; i++) {
        listener = listener_open(&options->address, failure);
        if (listener < 0) {
            return false;
        }
        supervisor->slots[i].worker = worker_new(listener, supervisor->stop, options, failure);
        if (!supervisor->slots[i].worker) {
            return false;
        }
    }
    return !options->steers ||
           steering_attach(listener, &options->cpus, supervisor->count, failure);
}

struct supervisor *supervisor_new(struct options *options, struct failure *failure)
{
    if (!cpus_claim(&options->cpus, failure)) {
        return NULL;
    }
    if (options->workers == 0) {
        options->workers = options->cpus.count;
    }
    struct supervisor *supervisor =
        calloc(1, sizeof *supervisor + (size_t)options->workers * sizeof(struct slot));
    int stop = eventfd(0, EFD_CLOEXEC);
    if (!supervisor || stop < 0) {
        failure_from_errno(failure, NULL, "cannot start");
        free(supervisor);
        return NULL;
    }
    supervisor->options = options;
    supervisor->stop = stop;
    supervisor->count = (int)options->workers;

    int reservation = listener_reserve(&options->address, failure);
    bool is_open = reservation >= 0 && open_workers(supervisor, failure);
    if (reservation >= 0) {
        close(reservation);
    }
    if (!is_open) {
        supervisor_free(supervisor);
        return NULL;
    }
    return supervisor;
}

void supervisor_free(struct supervisor *supervisor)
{
    if (!supervisor) {
        return;
    }
    eventfd_write(supervisor->stop, 1);
    for (int i = 0; i < supervisor->count; i++) {
        struct slot *slot = &supervisor->slots[i];
        if (slot->process) {
            kill(slot->process, SIGCONT); /* one that is stopped would never see the event */
            waitpid(slot->process, NULL, 0);
        } else if (slot->has_thread) {
            pthread_join(slot->thread, NULL);
        }
        worker_free(slot->worker);
    }
    close(supervisor->stop);
    free(supervisor);
}

/* Returns the exit status, which is an errno. */
static int run_process(struct supervisor *supervisor, struct slot *own, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        return ESRCH;
    }
    sigprocmask(SIG_UNBLOCK, &supervisor->signals, NULL);
    for (struct slot *other = own + 1; other < supervisor->slots + supervisor->count; other++) {
        worker_free(other->worker);
        other->worker = NULL;
    }
    return worker_run(own->worker);
}

static bool start_process(struct supervisor *supervisor, struct slot *slot, struct failure *failure)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0) {
        return failure_from_errno(failure, FEWER_WORKERS, "cannot start a worker process");
    }
    if (child == 0) {
        _exit(run_process(supervisor, slot, parent));
    }
    slot->process = child;
    worker_free(slot->worker);
    slot->worker = NULL;
    return true;
}

static void *run_thread(void *argument)
{
    struct slot *slot = argument;
    slot->thread_error = worker_run(slot->worker);
    kill(getpid(), SIGCHLD); /* wakes the supervisor, as the end of a process would */
    return NULL;
}

static bool start_thread(struct slot *slot, struct failure *failure)
{
    errno = pthread_create(&slot->thread, NULL, run_thread, slot);
    slot->has_thread = errno == 0;
    return slot->has_thread ||
           failure_from_errno(failure, FEWER_WORKERS, "cannot start a worker thread");
}

static void take_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, signals, NULL);
    /* If we inherited it as ignored, no child's end would be reported. */
    signal(SIGCHLD, SIG_DFL);
    /* write, unlike send, has no flag against it. */
    signal(SIGPIPE, SIG_IGN);
}

bool supervisor_start(struct supervisor *supervisor, struct failure *failure)
{
    const struct options *options = supervisor->options;
    take_signals(&supervisor->signals);
    for (int i = 0; i < supervisor->count; i++) {
        struct slot *slot = &supervisor->slots[i];
        if (options->pins && !cpus_pin(cpus_of_worker(&options->cpus, i), failure)) {
            return false;
        }
        if (options->uses_threads ? !start_thread(slot, failure)
                                  : !start_process(supervisor, slot, failure)) {
            return false;
        }
    }
    return !options->pins || cpus_unpin(&options->cpus, failure);
}

enum worker_state {
    WORKER_RUNS,
    WORKER_WAS_TOLD_TO_END,
    WORKER_FAILED,
};

static enum worker_state check_worker(struct slot *slot, struct failure *failure)
{
    int error = slot->thread_error;
    int status;
    pid_t process = slot->process;
    if (process && waitpid(process, &status, WNOHANG) == process) {
        slot->process = 0;
        if (WIFEXITED(status)) {
            error = WEXITSTATUS(status);
        } else if (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT) {
            return WORKER_WAS_TOLD_TO_END;
        } else {
            failure_set(failure, NULL, "worker %d died: %s", process, strsignal(WTERMSIG(status)));
            return WORKER_FAILED;
        }
    }
    if (error) {
        failure_set(failure, NULL, "a worker cannot wait for events: %s", strerror(error));
    }
    return error ? WORKER_FAILED : WORKER_RUNS;
}

bool supervisor_wait(struct supervisor *supervisor, struct failure *failure)
{
    int number;
    while (sigwait(&supervisor->signals, &number) == 0 && number == SIGCHLD) {
        for (int i = 0; i < supervisor->count; i++) {
            enum worker_state state = check_worker(&supervisor->slots[i], failure);
            if (state != WORKER_RUNS) {
                return state == WORKER_WAS_TOLD_TO_END;
            }
        }
    }
    return true;
}
