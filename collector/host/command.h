/* A command that is started for us to profile. */
#pragma once

#include "model/base/error.h"

#include <sys/types.h>

/* All zeros is none. */
struct command {
    const char *name;
    pid_t pid; /* 0 once it has been waited for */
    int gate;  /* the socket at which the child waits; -1 once it has been released */
    int status;
};

/* Forks a child that waits, so that events can be attached before it runs anything. */
bool command_prepare(struct command *command, char *const *words, struct error *err);
/* Lets it exec, and reports if it could not. */
bool command_release(struct command *command, struct error *err);
/* One that has ended stays a zombie until command_finish, so that its CPU time can be read. */
bool command_is_running(const struct command *command);
/* Ends it if it still runs: with SIGTERM, and after a while SIGKILL. Returns its status as a shell
 * gives it, or 0 if we ended it. */
int command_finish(struct command *command);
