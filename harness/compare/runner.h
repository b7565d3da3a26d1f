/* Runs a shell command once, and accounts for its time.
 *
 * The command's parent is a process of its own, the runner, which does nothing else and so sees the
 * end at once. It adopts the command's orphans, so the kernel's account of its children covers
 * every descendant. It ends them all when the command ends, when it is stopped, and when we die. */
#pragma once

#include "model/base/error.h"

#include <stdint.h>
#include <sys/types.h>

enum {
    ANY_CPU = -1
};

struct run_cost {
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t wall_ns;
    uint64_t sampled_ns; /* the CPU time by the recorder's own count, or 0 */
    bool left_processes; /* some still ran when the command ended, and count only up to then */
};

struct runner;

/* The runner waits, so that it can be sampled before it starts the command. The command reads
 * /dev/null, and only the end of its output is kept. */
struct runner *runner_new(const char *command, int cpu, struct error *err);
/* Stops the command if it still runs. */
void runner_free(struct runner *runner);

pid_t runner_pid(const struct runner *runner);
void runner_release(struct runner *runner);
/* Call it many times a second, since it also discards the older output. */
bool runner_has_ended(struct runner *runner);
/* For a runner that has ended. Fails unless the command's status was 0, with the last lines of its
 * output as the remedy. The cause has no subject: "exited with status 3". */
bool runner_cost(const struct runner *runner, struct run_cost *cost, struct error *err);
