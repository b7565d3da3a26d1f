/* Continues a stack that is larger than its copy, from the live process.
 *
 * That is an inference: by the time that we read, the thread has moved on, and two callers can
 * leave the same inner frames. So the outer frames are read again and again, and a sample gets
 * them only if the reads before and after it agree. Even then they may have changed and changed
 * back, so samples are held until the thread has shown that its outer frames change rarely, and
 * hardly ever for a moment only.
 *
 * Samples follow CPU time, and reads follow the clock. A read of a thread that sleeps, waits for a
 * CPU or works further up its stack finds the same frames every time, dead or alive, whatever ran
 * in between. So the thread must stay awake between the two reads, and reads count as evidence only
 * in the share of the time that it runs below the seam.
 *
 * The seam is the frame at which a sample's walk ran out of copy. */
#pragma once

#include "collector/stacks/live_stack.h"
#include "collector/stacks/process.h"
#include "collector/stacks/thread_activity.h"
#include "collector/stacks/unwound_sample.h"
#include "collector/unwind/unwinder.h"

#include <time.h>

struct stitcher;

/* live_stack_read, thread_activity_read and clock_read_ns, or a test's script. */
struct stitcher_source {
    void (*read_stack)(struct live_stack *stack, pid_t tid, uint64_t address, size_t size);
    struct thread_activity (*read_activity)(pid_t tid);
    uint64_t (*read_clock)(clockid_t clock);
};

/* Delivers each sample that it holds to `sink`, stitched or cut, once it has decided. */
struct stitcher *stitcher_new(struct unwinder *unwinder, struct stitcher_source source,
                              struct sample_sink sink);
void stitcher_free(struct stitcher *stitcher);

/* Reads the stacks that are being watched. The samples that follow lie between the last call and
 * this one. Returns in how many nanoseconds it wants the next call, or UINT64_MAX. */
uint64_t stitcher_read(struct stitcher *stitcher, uint64_t now_ns);

/* For a walk that ran out of copy: the frames from the one that it stands in outwards, or NULL.
 * They are valid until the next call, and the sample must be given to stitcher_hold. */
const struct call_chain *stitcher_continue(struct stitcher *stitcher, const struct thread *thread,
                                           const struct walk *walk, uint64_t time);
void stitcher_hold(struct stitcher *stitcher, const struct thread *thread,
                   const struct held_sample *sample);
/* Call it for every sample. One whose stack pointer is above the seam shows that the thread
 * returned into the outer frames, so they may have changed. */
void stitcher_observe(struct stitcher *stitcher, const struct thread *thread,
                      uint64_t stack_pointer);

/* Call it before the thread is freed, or its id is reused. Decides its samples. */
void stitcher_forget(struct stitcher *stitcher, const struct thread *thread);
/* Decides every sample that is held. */
void stitcher_flush(struct stitcher *stitcher);
