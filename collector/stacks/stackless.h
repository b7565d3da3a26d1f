/* Holds the kernel samples that came without a user stack. A thread on its way through exec or exit
 * has none, so its samples are whole; any other thread's are cut. The thread's next record tells
 * which. */
#pragma once

#include "collector/stacks/process.h"
#include "collector/stacks/unwound_sample.h"

struct held_samples {
    ARRAY(struct held_sample) samples;
};

/* Set `sink`, and leave the rest zero. */
struct stackless {
    struct sample_sink sink;
    ARRAY(struct held_samples) by_slot;
    uint64_t cut; /* counts the samples that were delivered as cut */
};

void stackless_release(struct stackless *stackless);

void stackless_hold(struct stackless *stackless, const struct thread *thread,
                    const struct held_sample *sample);
/* Delivers the thread's samples. */
void stackless_decide(struct stackless *stackless, const struct thread *thread, bool whole);
/* Delivers every thread's samples, as cut. */
void stackless_flush(struct stackless *stackless);
