/* The commands of a run, with what they wrote. For use in the supervisor. */
#pragma once

#include "harness/run/supervisor.h"
#include "model/cpu_list.h"

#include <sys/types.h>

/* Open descriptors of the namespaces on one side of the veth. */
struct namespaces {
    int network;
    int mounts; /* in which /sys shows that network */
    int root;   /* our root directory among those mounts, which in a chroot is not their own */
};

/* All zeros is where the supervisor is. */
struct command_site {
    const struct namespaces *namespaces;
    const struct cpu_list *cpus;
    const char *seccomp; /* a value of that knob */
};

struct job {
    const char *role; /* such as "the server" or "setup" */
    char *command;
    pid_t pid;
    int output;
    bool ended;
    int status;
};

struct shell {
    struct supervisor *supervisor;
    long timeout; /* in seconds, for a command that should end by itself */
    ARRAY(struct job *) jobs;
    /* All the shells of this supervisor, since any of them may reap another's job. */
    struct shell *first;
    struct shell *next;
};

/* The job lives as long as the shell. */
struct job *shell_start(struct shell *shell, const char *role, const char *command,
                        const struct command_site *site, struct error *err);
/* As supervisor_pause, and takes note of the jobs that have ended. */
bool shell_pause(struct shell *shell, uint64_t most_ns, struct error *err);
/* Fails if it has not ended by then, on the clock of clock_now_ns. Any status will do. */
bool shell_await(struct shell *shell, struct job *job, uint64_t deadline_ns, struct error *err);
/* Starts, awaits, and demands success. */
bool shell_run(struct shell *shell, const char *role, const char *command,
               const struct command_site *site, struct error *err);
uint64_t shell_deadline(const struct shell *shell);
/* Drops the last job, which has ended, from the transcript. */
void shell_forget_last(struct shell *shell);
/* Appends each command, the end of what it wrote, and how it ended. */
void shell_transcribe(const struct shell *shell, struct text *transcript);
void shell_release(struct shell *shell);

/* Appends the end of what it wrote. */
void job_output(const struct job *job, struct text *output);
/* Sets the error to the job's role and `what`, with its command and last words. Returns false. */
bool job_blame(const struct job *job, const char *what, struct error *err);
/* For a job that has ended: whether its status was 0. */
bool job_succeeded(const struct job *job, struct error *err);

/* Moves the caller, which must have no other threads. Keeps its working directory. */
bool namespaces_enter(const struct namespaces *namespaces);
/* Opens those that the caller is in. */
bool namespaces_open_own(struct namespaces *namespaces);
