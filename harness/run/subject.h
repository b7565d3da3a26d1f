/* The server under test: ours or the plan's, our child or not. */
#pragma once

#include "collector/host/procfs.h"
#include "harness/run/network.h"

struct subject {
    const struct recipe *recipe;
    const struct network *network;
    struct shell *shell;

    bool started;
    struct job *job;           /* NULL if the plan only finds it */
    struct id_list bystanders; /* what setup left running */
    struct id_list pids;       /* as they were last seen */
};

/* Starts it, and waits until it is ready. `seccomp` is a filter's kind, or NULL. */
bool subject_start(struct subject *subject, const char *seccomp, struct error *err);
/* Fails if it has no process. */
bool subject_find(struct subject *subject, struct error *err);
/* Whether one of the processes that were found is alive. */
bool subject_check(struct subject *subject, struct error *err);
/* So far. Processes that it has started since it was found now count among its own. */
uint64_t subject_cpu_ns(struct subject *subject);
bool subject_is_confined(const struct subject *subject, const struct cpu_list *cpus);
/* Whether every process that was found was started for this subject. Only then may it be signalled.
 * Ask before another subject is started. */
bool subject_is_offspring(const struct subject *subject);
void subject_signal(struct subject *subject, int number);
/* Waits at most so long until none of its threads is runnable, and returns how many it has. Another
 * process's CPU time is exact only then: for a running thread it is as of the last tick. */
size_t subject_await_idle(const struct subject *subject, uint64_t most_ns);
/* Also after a failure to start. Fails if the plan's `stop` does. */
bool subject_stop(struct subject *subject, struct error *err);
