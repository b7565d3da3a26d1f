/* One epoll loop, with its own listening socket and its own connections. */
#pragma once

#include "server/failure.h"
#include "server/options.h"

struct worker;

/* Takes over `listener`, even on failure. `stop` is a descriptor that stays the caller's, and
 * ends the loop by becoming readable. */
struct worker *worker_new(int listener, int stop, const struct options *options,
                          struct failure *failure);
/* Accepts NULL. After a fork, the other process's copy of the worker is not disturbed. */
void worker_free(struct worker *worker);

/* Serves until told to stop. Returns 0, or the errno that made going on impossible. */
int worker_run(struct worker *worker);
