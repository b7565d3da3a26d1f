/* Continues a stack that is larger than its copy, from the live process.
 *
 * That is an inference: by the time that we read, the thread has moved on, and two callers can
 * leave the same inner frames. So the outer frames are read again and again, and a sample gets
 * them only if the reads before and after it agree. Even then they may have changed and changed
 * back, so samples are held until the thread has shown that its outer frames change rarely, and
 * hardly ever for a moment only. */
#pragma once

#include "collector/stacks/process.h"
#include "collector/stacks/tally.h"
#include "collector/unwind/unwinder.h"

struct stitcher;

/* Counts the samples that it holds into `tally`, when it has decided them. */
struct stitcher *stitcher_new(struct unwinder *unwinder, struct tally *tally);
void stitcher_free(struct stitcher *stitcher);

/* Reads the stacks that are being watched. The samples that follow lie between the last call and
 * this one. Returns in how many nanoseconds it wants the next call, or UINT64_MAX. */
uint64_t stitcher_read(struct stitcher *stitcher, uint64_t now_ns);

/* For a walk that ran out of copy: the frames from the one that it stands in outwards, or NULL.
 * They are valid until the next call, and the sample must be given to stitcher_hold. */
const struct call_chain *stitcher_continue(struct stitcher *stitcher, const struct thread *thread,
                                           const struct walk *walk, uint64_t time);
void stitcher_hold(struct stitcher *stitcher, const struct thread *thread, struct undecided sample);
/* Tells of every sample, since one above the seam shows that the outer frames were left. */
void stitcher_observe(struct stitcher *stitcher, const struct thread *thread,
                      uint64_t stack_pointer);

/* Decides every sample that is held. */
void stitcher_flush(struct stitcher *stitcher);
