#include "harness/run/shell.h"

#include "collector/host/clock.h"
#include "harness/load/affinity.h"
#include "harness/run/seccomp_filter.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_KEPT = 256 * 1024,
    LAST_WORDS = 500,
    CANNOT_EXECUTE = 126,
    NOT_FOUND = 127,
};

bool namespaces_open_own(struct namespaces *namespaces)
{
    namespaces->network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    namespaces->mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    namespaces->root = open("/", O_PATH | O_CLOEXEC);
    return namespaces->network >= 0 && namespaces->mounts >= 0 && namespaces->root >= 0;
}

/* Joining a mount namespace moves a process to that namespace's root, and so out of a chroot. */
bool namespaces_enter(const struct namespaces *namespaces)
{
    char *directory = getcwd(NULL, 0);
    bool entered = setns(namespaces->network, CLONE_NEWNET) == 0 &&
                   setns(namespaces->mounts, CLONE_NEWNS) == 0 && fchdir(namespaces->root) == 0 &&
                   chroot(".") == 0;
    /* Under a directory that we may not search, a load that names no file works from the root. */
    if (entered && directory && chdir(directory) != 0) {
        entered = chdir("/") == 0;
    }
    free(directory);
    return entered;
}

static _Noreturn void execute(const struct job *job, const struct command_site *site)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* In a group of its own, a script's `kill 0` does not reach the supervisor. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const char *path = getenv("PATH");
    setenv("PATH", string_format("%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin"), 1);
    bool prepared = dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
                    dup2(job->output, STDOUT_FILENO) >= 0 &&
                    dup2(job->output, STDERR_FILENO) >= 0 &&
                    (!site->namespaces || namespaces_enter(site->namespaces)) &&
                    (!site->cpus || run_on_cpus(site->cpus)) &&
                    (!site->seccomp || seccomp_filter_apply(site->seccomp));
    if (prepared) {
        execl("/bin/sh", "sh", "-c", job->command, NULL);
    }
    dprintf(job->output, "cannot prepare the command: %m\n");
    _exit(CANNOT_EXECUTE);
}

struct job *shell_start(struct shell *shell, const char *role, const char *command,
                        const struct command_site *site, struct error *err)
{
    struct job *job = memory_new(1, sizeof *job);
    *job = (struct job){role, string_copy(command), .output = memfd_create(role, MFD_CLOEXEC)};
    ARRAY_PUSH(shell->jobs, job);
    job->pid = fcntl(job->output, F_SETFL, O_APPEND) == 0 ? fork() : -1;
    if (job->pid == 0) {
        execute(job, site);
    }
    if (job->pid < 0) {
        error_from_errno(err, "cannot start %s", role);
        shell_forget_last(shell);
        return NULL;
    }
    return job;
}

/* Where the part of its output that we keep begins. */
static off_t kept_from(const struct job *job)
{
    struct stat status;
    return fstat(job->output, &status) == 0 && status.st_size > OUTPUT_KEPT
               ? status.st_size - OUTPUT_KEPT
               : 0;
}

static void note_ending(struct shell *shell, pid_t pid, int status)
{
    for (size_t i = 0; i < shell->jobs.count; i++) {
        struct job *job = shell->jobs.items[i];
        if (job->pid == pid && !job->ended) {
            job->ended = true;
            job->status = status;
        }
    }
}

/* A server that logs each request would otherwise fill the memory. */
static void drop_old_output(const struct shell *shell)
{
    for (size_t i = 0; i < shell->jobs.count; i++) {
        off_t stale = kept_from(shell->jobs.items[i]);
        if (stale > 0) {
            fallocate(shell->jobs.items[i]->output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      stale);
        }
    }
}

bool shell_pause(struct shell *shell, uint64_t most_ns, struct error *err)
{
    bool carries_on = supervisor_pause(shell->supervisor, most_ns, err);
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (struct shell *each = shell->first; each; each = each->next) {
            note_ending(each, pid, status);
        }
    }
    drop_old_output(shell);
    return carries_on;
}

uint64_t shell_deadline(const struct shell *shell)
{
    return clock_now_ns() + (uint64_t)shell->timeout * SECOND_NS;
}

bool shell_await(struct shell *shell, struct job *job, uint64_t deadline_ns, struct error *err)
{
    while (!job->ended) {
        if (clock_now_ns() > deadline_ns) {
            kill(-job->pid, SIGKILL);
            return job_blame(job, "did not end in time (see timeout in the plan)", err);
        }
        if (!shell_pause(shell, 500 * MILLISECOND_NS, err)) {
            return false;
        }
    }
    return true;
}

bool shell_run(struct shell *shell, const char *role, const char *command,
               const struct command_site *site, struct error *err)
{
    struct job *job = shell_start(shell, role, command, site, err);
    return job && shell_await(shell, job, shell_deadline(shell), err) && job_succeeded(job, err);
}

void job_output(const struct job *job, struct text *output)
{
    char *bytes = memory_new(OUTPUT_KEPT, 1);
    ssize_t length = pread(job->output, bytes, OUTPUT_KEPT, kept_from(job));
    for (ssize_t i = 0; i < length; i++) {
        text_add(output, bytes[i] ? &bytes[i] : " ", 1);
    }
    free(bytes);
}

bool job_blame(const struct job *job, const char *what, struct error *err)
{
    struct text output = {0};
    job_output(job, &output);
    while (output.length > 0 && output.bytes[output.length - 1] == '\n') {
        text_truncate(&output, output.length - 1);
    }
    const char *last = text_string(&output);
    if (output.length > LAST_WORDS) {
        last += output.length - LAST_WORDS;
        last = strchr(last, '\n') ? strchr(last, '\n') + 1 : last;
    }
    error_set(err, "%s %s", job->role, what);
    error_remedy(err, "$ %.400s%s%s%s", job->command, strlen(job->command) > 400 ? "..." : "",
                 *last ? "\n" : "", last);
    text_release(&output);
    return false;
}

static void describe_ending(const struct job *job, struct text *text)
{
    if (WIFSIGNALED(job->status)) {
        text_add_format(text, "was ended by a signal (%s)", strsignal(WTERMSIG(job->status)));
    } else if (WEXITSTATUS(job->status) == NOT_FOUND) {
        text_add_string(text, "needs a program that is not installed");
    } else {
        text_add_format(text, "ended with status %d", WEXITSTATUS(job->status));
    }
}

bool job_succeeded(const struct job *job, struct error *err)
{
    if (job->status == 0) {
        return true;
    }
    struct text ending = {0};
    describe_ending(job, &ending);
    job_blame(job, text_string(&ending), err);
    text_release(&ending);
    return false;
}

void shell_transcribe(const struct shell *shell, struct text *transcript)
{
    for (size_t i = 0; i < shell->jobs.count; i++) {
        const struct job *job = shell->jobs.items[i];
        text_add_format(transcript, "# %s\n$ %s\n", job->role, job->command);
        job_output(job, transcript);
        if (job->ended && job->status != 0) {
            text_add_format(transcript, "\n# %s ", job->role);
            describe_ending(job, transcript);
        }
        text_add_char(transcript, '\n');
    }
}

void shell_forget_last(struct shell *shell)
{
    struct job *job = shell->jobs.items[--shell->jobs.count];
    if (job->output >= 0) {
        close(job->output);
    }
    free(job->command);
    free(job);
}

void shell_release(struct shell *shell)
{
    while (shell->jobs.count > 0) {
        shell_forget_last(shell);
    }
    free(shell->jobs.items);
    shell->jobs.items = NULL;
}
