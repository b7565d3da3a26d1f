/* Our HTTP load generator: pinned threads that load one target, a burst at a time. Its connections
 * stay open between bursts. */
#pragma once

#include "harness/load/report.h"
#include "harness/load/worker.h"

struct generator;

/* Copies the target. Sends nothing yet. */
struct generator *generator_new(const struct load_target *target, struct error *err);
/* Also ends a burst. */
void generator_free(struct generator *generator);

void generator_begin(struct generator *generator, struct burst burst);
/* Whether the burst has ended, after waiting at most so long. */
bool generator_wait(struct generator *generator, uint64_t most_ns);

/* Between bursts. */
bool generator_has_failed(const struct generator *generator);
/* The bursts since the last call. */
struct load_report generator_take_report(struct generator *generator);
