/* Time off the CPU. A wait is a sample taken as a thread is switched out, weighted by the time
 * until it is switched in. */
#pragma once

#include "collector/stacks/process.h"
#include "collector/stacks/unwound_sample.h"

/* The waits that have not ended yet. */
struct waits;

/* Delivers each wait to `sink` when it ends. */
struct waits *waits_new(struct sample_sink sink);
void waits_free(struct waits *waits);

/* Replaces a wait whose end was never seen. */
void waits_begin(struct waits *waits, const struct thread *thread,
                 const struct unwound_sample *sample);

/* These three do nothing if the thread has no open wait. */
void waits_mark_preempted(struct waits *waits, const struct thread *thread,
                          struct raw_stacks *stacks);
void waits_end(struct waits *waits, const struct thread *thread, uint64_t time_ns);
void waits_discard(struct waits *waits, const struct thread *thread);

/* Delivers each open wait as far as `time_ns`, and continues it from there with its stack in
 * `next`. */
void waits_carry_over(struct waits *waits, uint64_t time_ns, const struct raw_stacks *ending,
                      struct raw_stacks *next);
