/* Starts the workers, as processes or threads, and ends them together. */
#pragma once

#include "server/failure.h"
#include "server/options.h"

struct supervisor;

/* Opens every socket and event loop, so that what can go wrong does so before any worker runs.
 * Fills in the port, the CPUs and the number of workers. `options` must outlive the result. */
struct supervisor *supervisor_new(struct options *options, struct failure *failure);
/* Ends the workers and waits for them. Accepts NULL. */
void supervisor_free(struct supervisor *supervisor);

/* On return each worker exists and is on its CPU. A worker process never returns from it. */
bool supervisor_start(struct supervisor *supervisor, struct failure *failure);

/* Waits for SIGTERM or SIGINT. A worker that ends otherwise is a failure: with one missing, the
 * rest would serve a load that nobody meant to measure. */
bool supervisor_wait(struct supervisor *supervisor, struct failure *failure);
