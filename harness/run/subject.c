#include "harness/run/subject.h"

#include "collector/host/cgroup.h"
#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "harness/load/affinity.h"
#include "harness/run/http_probe.h"
#include "harness/run/process_tree.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint64_t RETRY_NS = 20 * MILLISECOND_NS;
static const long IDLE_CHECK_NS = 50000;
static const uint64_t GRACE_NS = 2 * SECOND_NS;

static bool is_found_by_plan(const struct subject *subject)
{
    return subject->recipe->pid_command || subject->recipe->cgroup;
}

static void list_offspring(const struct subject *subject, struct id_list *pids)
{
    pids->ids.count = 0;
    process_tree_list(getpid(), &subject->bystanders, pids);
}

/* A command that ends well may have left a daemon, or have had another program start the server. */
static bool may_yet_answer(struct subject *subject, struct error *err)
{
    const struct job *job = subject->job;
    if (!job || !job->ended) {
        return true;
    }
    if (!job_succeeded(job, err)) {
        return false;
    }
    list_offspring(subject, &subject->pids);
    return is_found_by_plan(subject) || subject->pids.ids.count > 0 ||
           job_blame(job, "ended at once (one that is not our child needs pid_command or cgroup)",
                     err);
}

/* Runs a command that may have to be tried again, and so leaves only its last try in the log. */
static struct job *try_command(struct subject *subject, const char *role, const char *command,
                               uint64_t deadline, struct error *err)
{
    struct shell *shell = subject->shell;
    if (shell->jobs.count > 0 && shell->jobs.items[shell->jobs.count - 1]->role == role) {
        shell_forget_last(shell);
    }
    struct job *job = shell_start(shell, role, command, &(struct command_site){0}, err);
    return job && shell_await(shell, job, deadline + GRACE_NS, err) ? job : NULL;
}

static bool give_up(const struct subject *subject, const struct job *check, struct error *err)
{
    const struct recipe *recipe = subject->recipe;
    long seconds = subject->shell->timeout;
    const char *hint = subject->network->sites[SIDE_LOAD].namespaces
                           ? "it must listen on {address} and {port}; one that Docker or systemd "
                             "starts needs network = host"
                           : "see address, port and timeout in the plan";
    char *what = check ? string_format("did not succeed within %ld s", seconds)
                       : string_format("did not answer at %s port %d within %ld s (%s)",
                                       recipe->address, recipe->port, seconds, hint);
    if (check || subject->job) {
        job_blame(check ? check : subject->job, what, err);
    } else {
        error_set(err, "the server %s", what);
    }
    free(what);
    return false;
}

static bool await_readiness(struct subject *subject, struct error *err)
{
    const char *ready = subject->recipe->ready;
    for (uint64_t deadline = shell_deadline(subject->shell); may_yet_answer(subject, err);) {
        const struct job *check =
            ready ? try_command(subject, "ready", ready, deadline, err) : NULL;
        if (ready && !check) {
            return false;
        }
        if (check ? check->status == 0
                  : http_probe_is_answered(subject->network, subject->recipe)) {
            return true;
        }
        if (clock_now_ns() > deadline) {
            return give_up(subject, check, err);
        }
        if (!shell_pause(subject->shell, RETRY_NS, err)) {
            return false;
        }
    }
    return false;
}

bool subject_start(struct subject *subject, const char *seccomp, struct error *err)
{
    const struct recipe *recipe = subject->recipe;
    bool on_host = !subject->network->sites[SIDE_LOAD].namespaces;
    if (on_host && !is_found_by_plan(subject) && http_probe_is_answered(subject->network, recipe)) {
        error_set(err, "another program already answers at %s port %d", recipe->address,
                  recipe->port);
        return error_remedy(
            err, "Stop it or choose another port. If it is the server to measure, "
                 "find it with pid_command or cgroup. Steps that share a port need method = runs.");
    }
    process_tree_list(getpid(), &(struct id_list){0}, &subject->bystanders);
    subject->started = true;
    if (recipe->server) {
        struct command_site site = subject->network->sites[SIDE_SERVER];
        site.seccomp = seccomp;
        subject->job = shell_start(subject->shell, "the server", recipe->server, &site, err);
        if (!subject->job) {
            return false;
        }
    }
    return await_readiness(subject, err);
}

/* `pgrep -f nginx` also finds `sudo profile experiment nginx.ini`, whose descendants include the
 * load. */
static void add_tree_unless_ours(pid_t pid, struct id_list *pids)
{
    struct id_list tree = {0};
    ARRAY_PUSH(tree.ids, pid);
    process_tree_list(pid, &(struct id_list){0}, &tree);
    bool is_ours = id_list_has(&tree, getpid());
    for (size_t i = 0; !is_ours && i < tree.ids.count; i++) {
        if (!id_list_has(pids, tree.ids.items[i])) {
            ARRAY_PUSH(pids->ids, tree.ids.items[i]);
        }
    }
    id_list_release(&tree);
}

/* Lines that hold anything but numbers are the command's remarks. */
static void read_pids(const struct job *job, struct id_list *pids)
{
    struct text output = {0};
    job_output(job, &output);
    char *rest = output.bytes;
    for (char *line; (line = host_next_line(&rest));) {
        if (line[strspn(line, "0123456789 ,\t\r")] != '\0') {
            continue;
        }
        while (*(line += strcspn(line, "0123456789"))) {
            long pid = strtol(line, &line, 10);
            if (pid > 0 && pid <= INT_MAX && !id_list_has(pids, (pid_t)pid) &&
                process_is_alive((pid_t)pid)) {
                add_tree_unless_ours((pid_t)pid, pids);
            }
        }
    }
    text_release(&output);
}

/* Leaves the list empty, and says why, if there is nothing yet. */
static bool ask_plan(struct subject *subject, uint64_t deadline, struct error *err)
{
    const struct recipe *recipe = subject->recipe;
    if (recipe->pid_command) {
        const struct job *job =
            try_command(subject, "pid_command", recipe->pid_command, deadline, err);
        if (job) {
            read_pids(job, &subject->pids);
            job_blame(job, "names no running process", err);
        }
        return job != NULL;
    }
    char *directory = cgroup_find(recipe->cgroup, err);
    if (directory) {
        cgroup_processes(directory, &subject->pids);
        error_set(err, "the cgroup %s has no process", directory);
    }
    free(directory);
    return true;
}

bool subject_find(struct subject *subject, struct error *err)
{
    if (!is_found_by_plan(subject)) {
        list_offspring(subject, &subject->pids);
        return subject_check(subject, err);
    }
    /* A server may listen a moment before it writes its pid file. */
    uint64_t last_try = clock_now_ns() + GRACE_NS;
    subject->pids.ids.count = 0;
    while (ask_plan(subject, shell_deadline(subject->shell), err)) {
        if (subject->pids.ids.count > 0) {
            return true;
        }
        if (clock_now_ns() > last_try || !shell_pause(subject->shell, RETRY_NS, err)) {
            break;
        }
    }
    return false;
}

static bool any_is_alive(const struct id_list *pids)
{
    for (size_t i = 0; i < pids->ids.count; i++) {
        if (process_is_alive(pids->ids.items[i])) {
            return true;
        }
    }
    return false;
}

bool subject_check(struct subject *subject, struct error *err)
{
    if (any_is_alive(&subject->pids)) {
        return true;
    }
    if (!subject->job) {
        return error_set(err, "the server ended during the run");
    }
    return shell_pause(subject->shell, 0, err) && job_succeeded(subject->job, err) &&
           job_blame(subject->job, "ended during the run", err);
}

uint64_t subject_cpu_ns(struct subject *subject)
{
    uint64_t total = 0;
    for (size_t i = 0; i < subject->pids.ids.count; i++) {
        pid_t pid = subject->pids.ids.items[i];
        total += process_cpu_ns(pid);
        process_tree_list(pid, &(struct id_list){0}, &subject->pids);
    }
    return total;
}

bool subject_is_confined(const struct subject *subject, const struct cpu_list *cpus)
{
    struct id_list threads = {0};
    for (size_t i = 0; i < subject->pids.ids.count; i++) {
        procfs_threads(subject->pids.ids.items[i], &threads);
    }
    bool confined = true;
    for (size_t i = 0; confined && i < threads.ids.count; i++) {
        struct cpu_list allowed = {0};
        allowed_cpus(threads.ids.items[i], &allowed);
        for (size_t j = 0; j < allowed.cpus.count; j++) {
            confined = confined && cpu_list_has(cpus, allowed.cpus.items[j]);
        }
        cpu_list_release(&allowed);
    }
    id_list_release(&threads);
    return confined;
}

bool subject_is_offspring(const struct subject *subject)
{
    struct id_list offspring = {0};
    list_offspring(subject, &offspring);
    bool all = true;
    for (size_t i = 0; i < subject->pids.ids.count; i++) {
        pid_t pid = subject->pids.ids.items[i];
        all = all && (id_list_has(&offspring, pid) || !process_is_alive(pid));
    }
    id_list_release(&offspring);
    return all;
}

void subject_signal(struct subject *subject, int number)
{
    /* The id of a process that has ended could pass to a stranger. */
    size_t kept = 0;
    for (size_t i = 0; i < subject->pids.ids.count; i++) {
        pid_t pid = subject->pids.ids.items[i];
        if (kill(pid, number) == 0) {
            subject->pids.ids.items[kept++] = pid;
        }
    }
    subject->pids.ids.count = kept;
}

/* Counts the threads, and tells whether one of them is on a CPU or waits for one. */
static bool is_running(const struct subject *subject, size_t *thread_count)
{
    struct id_list threads = {0};
    for (size_t i = 0; i < subject->pids.ids.count; i++) {
        procfs_threads(subject->pids.ids.items[i], &threads);
    }
    bool running = false;
    for (size_t i = 0; !running && i < threads.ids.count; i++) {
        struct thread_status status;
        running = procfs_status(threads.ids.items[i], &status) && status.state == 'R';
    }
    *thread_count = threads.ids.count;
    id_list_release(&threads);
    return running;
}

size_t subject_await_idle(const struct subject *subject, uint64_t most_ns)
{
    size_t threads = 0;
    uint64_t deadline = clock_now_ns() + most_ns;
    while (is_running(subject, &threads) && clock_now_ns() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = IDLE_CHECK_NS}, NULL);
    }
    return threads;
}

static void await_end(struct subject *subject, uint64_t patience_ns)
{
    struct error ignored;
    uint64_t deadline = clock_now_ns() + patience_ns;
    while (any_is_alive(&subject->pids) && clock_now_ns() < deadline) {
        shell_pause(subject->shell, RETRY_NS, &ignored);
    }
}

bool subject_stop(struct subject *subject, struct error *err)
{
    const char *stop = subject->started ? subject->recipe->stop : NULL;
    bool stopped =
        !stop || shell_run(subject->shell, "stop", stop, &subject->network->own_site, err);
    if (stop && stopped) {
        await_end(subject, GRACE_NS);
    }
    /* Only what descends from the supervisor is ever signalled. */
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t round = 0; subject->started && round < COUNT_OF(signals); round++) {
        list_offspring(subject, &subject->pids);
        for (size_t i = 0; i < subject->pids.ids.count; i++) {
            kill(subject->pids.ids.items[i], signals[round]);
        }
        await_end(subject, GRACE_NS);
    }
    id_list_release(&subject->pids);
    id_list_release(&subject->bystanders);
    return stopped;
}
