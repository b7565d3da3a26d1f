/* Time off the CPU: a sample taken as a thread is switched out, weighted by the time until it is
 * switched in. */
#pragma once

#include "collector/stacks/process.h"

/* Replaces a wait whose end was never seen. */
void wait_begin(struct wait *wait, struct row row, uint64_t time);
/* The thread could have run on. */
void wait_mark_preempted(struct wait *wait, struct tally *tally);
/* Counts the wait, if one is open, with its nanoseconds spread over the slices that it spans. */
void wait_end(struct wait *wait, struct tally *tally, uint64_t time);
/* Counts the wait so far, and keeps it open in the tally that follows. */
void wait_carry_over(struct wait *wait, struct tally *ending, struct tally *next);
