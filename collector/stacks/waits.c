#include "collector/stacks/waits.h"

#include "model/frame.h"

#include <stdlib.h>

struct wait {
    bool open;
    struct unwound_sample sample;
};

struct waits {
    struct sample_sink sink;
    ARRAY(struct wait) by_slot;
};

struct waits *waits_new(struct sample_sink sink)
{
    struct waits *waits = memory_new(1, sizeof *waits);
    waits->sink = sink;
    return waits;
}

void waits_free(struct waits *waits)
{
    if (waits) {
        free(waits->by_slot.items);
        free(waits);
    }
}

void waits_begin(struct waits *waits, const struct thread *thread,
                 const struct unwound_sample *sample)
{
    while (waits->by_slot.count <= thread->slot) {
        ARRAY_PUSH(waits->by_slot, {.open = false});
    }
    waits->by_slot.items[thread->slot] = (struct wait){.open = true, .sample = *sample};
}

static struct wait *find_open(const struct waits *waits, const struct thread *thread)
{
    bool open = thread->slot < waits->by_slot.count && waits->by_slot.items[thread->slot].open;
    return open ? &waits->by_slot.items[thread->slot] : NULL;
}

void waits_mark_preempted(struct waits *waits, const struct thread *thread,
                          struct raw_stacks *stacks)
{
    struct wait *wait = find_open(waits, thread);
    if (wait) {
        wait->sample.stack =
            raw_stacks_push_label(stacks, wait->sample.stack, RAW_MARKER, MARKER_PREEMPTED);
    }
}

static void deliver(const struct waits *waits, struct wait *wait, uint64_t end_ns)
{
    if (end_ns > wait->sample.time_ns) {
        wait->sample.weight = end_ns - wait->sample.time_ns;
        waits->sink.count(waits->sink.context, &wait->sample);
    }
}

void waits_end(struct waits *waits, const struct thread *thread, uint64_t time_ns)
{
    struct wait *wait = find_open(waits, thread);
    if (wait) {
        deliver(waits, wait, time_ns);
        wait->open = false;
    }
}

void waits_discard(struct waits *waits, const struct thread *thread)
{
    struct wait *wait = find_open(waits, thread);
    if (wait) {
        wait->open = false;
    }
}

void waits_carry_over(struct waits *waits, uint64_t time_ns, const struct raw_stacks *ending,
                      struct raw_stacks *next)
{
    for (size_t i = 0; i < waits->by_slot.count; i++) {
        struct wait *wait = &waits->by_slot.items[i];
        if (wait->open) {
            deliver(waits, wait, time_ns);
            wait->sample.stack = raw_stacks_copy(next, ending, wait->sample.stack);
            wait->sample.time_ns = time_ns;
        }
    }
}
