#include "collector/stacks/stackless.h"

#include <stdlib.h>

void stackless_release(struct stackless *stackless)
{
    for (size_t slot = 0; slot < stackless->by_slot.count; slot++) {
        free(stackless->by_slot.items[slot].samples.items);
    }
    free(stackless->by_slot.items);
}

void stackless_hold(struct stackless *stackless, const struct thread *thread,
                    const struct held_sample *sample)
{
    while (stackless->by_slot.count <= thread->slot) {
        ARRAY_PUSH(stackless->by_slot, (struct held_samples){0});
    }
    ARRAY_PUSH(stackless->by_slot.items[thread->slot].samples, *sample);
}

static void deliver(struct stackless *stackless, struct held_samples *held, bool whole)
{
    stackless->cut += whole ? 0 : held->samples.count;
    for (size_t i = 0; i < held->samples.count; i++) {
        held_sample_deliver(&held->samples.items[i], whole, &stackless->sink);
    }
    free(held->samples.items);
    *held = (struct held_samples){0};
}

void stackless_decide(struct stackless *stackless, const struct thread *thread, bool whole)
{
    if (thread->slot < stackless->by_slot.count &&
        stackless->by_slot.items[thread->slot].samples.count > 0) {
        deliver(stackless, &stackless->by_slot.items[thread->slot], whole);
    }
}

void stackless_flush(struct stackless *stackless)
{
    for (size_t slot = 0; slot < stackless->by_slot.count; slot++) {
        deliver(stackless, &stackless->by_slot.items[slot], false);
    }
}
