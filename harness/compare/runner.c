#include "harness/compare/runner.h"

#include "collector/host/clock.h"
#include "harness/run/process_tree.h"
#include "model/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RELEASE_SIGNAL = SIGUSR1,
    LAST_BYTES = 800,
    LAST_LINES = 8,
    KEPT_OUTPUT = 1 << 20,
};

/* How long a command has to clean up after SIGTERM. */
static const uint64_t GRACE_NS = SECOND_NS;

/* In memory that the runner shares with us. */
struct outcome {
    bool complete;
    int start_errno; /* why the command could not be started, or 0 */
    int status;
    struct run_cost cost;
};

struct runner {
    pid_t pid;
    bool ended;
    int output; /* a file in memory, so that a command never waits for us to read */
    struct outcome *outcome;
};

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {RELEASE_SIGNAL, SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaddset(&signals, numbers[i]);
    }
    return signals;
}

/* Unlike fork, posix_spawn gives the child no copy of our memory to tear down at its own cost.
 * Returns an errno, or 0. */
static int spawn_shell(const char *command, int output, const sigset_t *mask, pid_t *shell)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    char *words[] = {"sh", "-c", (char *)command, NULL};
    int number = posix_spawn(shell, "/bin/sh", &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return number;
}

/* Returns false if the runner is told to stop before the shell has ended. */
static bool await_shell(pid_t shell, int *status)
{
    sigset_t signals = awaited_signals();
    for (;;) {
        int number = sigwaitinfo(&signals, NULL);
        if (number > 0 && number != SIGCHLD && number != RELEASE_SIGNAL) {
            return false;
        }
        for (pid_t child; (child = waitpid(-1, status, WNOHANG | __WALL)) > 0;) {
            if (child == shell) {
                return true;
            }
        }
    }
}

/* Reaps the children that have ended, and tells whether any is left. */
static bool has_live_children(void)
{
    pid_t child = 0;
    do {
        child = waitpid(-1, NULL, WNOHANG | __WALL);
    } while (child > 0);
    return child == 0;
}

static void ask_to_end(pid_t group)
{
    kill(-group, SIGTERM);
    uint64_t deadline = clock_now_ns() + GRACE_NS;
    while (has_live_children() && clock_now_ns() < deadline) {
        usleep(2000);
    }
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

static void run_command(const struct runner *runner, const char *command, const sigset_t *mask)
{
    struct outcome *outcome = runner->outcome;
    pid_t shell = 0;
    uint64_t start_ns = clock_now_ns();
    outcome->start_errno = spawn_shell(command, runner->output, mask, &shell);
    if (outcome->start_errno != 0) {
        return;
    }
    bool ended = await_shell(shell, &outcome->status);
    outcome->cost.wall_ns = clock_now_ns() - start_ns;
    if (!ended) {
        ask_to_end(shell);
    }
    outcome->cost.left_processes = has_live_children();
    process_tree_end(&(struct id_list){0});
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    outcome->cost.user_ns = nanoseconds_of(usage.ru_utime);
    outcome->cost.system_ns = nanoseconds_of(usage.ru_stime);
    outcome->complete = ended;
}

/* In a session of its own, the command cannot write to our terminal or take a Ctrl-C from it. */
static _Noreturn void be_runner(const struct runner *runner, const char *command, pid_t parent,
                                const sigset_t *mask)
{
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigset_t signals = awaited_signals();
    if (getppid() == parent && TEMP_FAILURE_RETRY(sigwaitinfo(&signals, NULL)) == RELEASE_SIGNAL) {
        run_command(runner, command, mask);
    }
    _exit(0);
}

static bool pin(pid_t pid, int cpu, struct error *err)
{
    size_t count = (size_t)cpu + 1;
    cpu_set_t *set = memory_new(1, CPU_ALLOC_SIZE(count));
    CPU_SET_S((size_t)cpu, CPU_ALLOC_SIZE(count), set);
    bool pinned = sched_setaffinity(pid, CPU_ALLOC_SIZE(count), set) == 0 ||
                  error_from_errno(err, "cannot confine a command to CPU %d", cpu);
    free(set);
    return pinned || error_remedy(err, "Leave out --together.");
}

static bool fork_runner(struct runner *runner, const char *command, struct error *err)
{
    pid_t parent = getpid();
    sigset_t signals = awaited_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    runner->pid = fork();
    if (runner->pid == 0) {
        be_runner(runner, command, parent, &mask);
    }
    bool forked = runner->pid > 0 || error_from_errno(err, "cannot start a command");
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return forked;
}

struct runner *runner_new(const char *command, int cpu, struct error *err)
{
    struct runner *runner = memory_new(1, sizeof *runner);
    runner->outcome = memory_new_shared(sizeof *runner->outcome);
    runner->output = memfd_create("output", MFD_CLOEXEC);
    bool ready = (runner->output >= 0 && fcntl(runner->output, F_SETFL, O_APPEND) == 0) ||
                 error_from_errno(err, "cannot make a file for a command's output");
    if (!ready || !fork_runner(runner, command, err) ||
        (cpu != ANY_CPU && !pin(runner->pid, cpu, err))) {
        runner_free(runner);
        return NULL;
    }
    return runner;
}

void runner_free(struct runner *runner)
{
    if (!runner) {
        return;
    }
    if (runner->pid > 0 && !runner->ended) {
        kill(runner->pid, SIGTERM);
        TEMP_FAILURE_RETRY(waitpid(runner->pid, NULL, 0));
    }
    if (runner->output >= 0) {
        close(runner->output);
    }
    munmap(runner->outcome, sizeof *runner->outcome);
    free(runner);
}

pid_t runner_pid(const struct runner *runner)
{
    return runner->pid;
}

void runner_release(struct runner *runner)
{
    kill(runner->pid, RELEASE_SIGNAL);
}

bool runner_has_ended(struct runner *runner)
{
    off_t older = lseek(runner->output, 0, SEEK_END) - KEPT_OUTPUT;
    if (older > 0) {
        fallocate(runner->output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, older);
    }
    runner->ended = runner->ended || waitpid(runner->pid, NULL, WNOHANG) != 0;
    return runner->ended;
}

static bool add_last_words(const struct runner *runner, struct error *err)
{
    char bytes[LAST_BYTES];
    off_t size = lseek(runner->output, 0, SEEK_END);
    ssize_t end =
        pread(runner->output, bytes, LAST_BYTES, size > LAST_BYTES ? size - LAST_BYTES : 0);
    while (end > 0 && bytes[end - 1] == '\n') {
        end--;
    }
    if (end <= 0) {
        return error_remedy(err, "It wrote nothing. If that is how it should end, add: || true");
    }
    ssize_t start = end;
    for (int lines = 1; start > 0; start--) {
        if (bytes[start - 1] == '\n' && ++lines > LAST_LINES) {
            break;
        }
        if (bytes[start - 1] == '\0') {
            bytes[start - 1] = ' ';
        }
    }
    return error_remedy(err, "Its output ended with:\n%.*s", (int)(end - start), bytes + start);
}

bool runner_cost(const struct runner *runner, struct run_cost *cost, struct error *err)
{
    const struct outcome *outcome = runner->outcome;
    if (outcome->start_errno != 0) {
        errno = outcome->start_errno;
        return error_from_errno(err, "could not be given to /bin/sh");
    }
    if (!outcome->complete) {
        return error_set(err, "was cut short by a signal to its parent");
    }
    if (WIFSIGNALED(outcome->status)) {
        error_set(err, "was ended by signal %d (%s)", WTERMSIG(outcome->status),
                  strsignal(WTERMSIG(outcome->status)));
        return add_last_words(runner, err);
    }
    if (WEXITSTATUS(outcome->status) != 0) {
        error_set(err, "exited with status %d", WEXITSTATUS(outcome->status));
        return add_last_words(runner, err);
    }
    *cost = outcome->cost;
    return true;
}
