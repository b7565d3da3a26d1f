#include "collector/waits/thread_times.h"

#include "model/frame.h"

#include <stdlib.h>

/* In periods, by which a thread's samples may be behind its running time. */
enum {
    USUAL_LAG = 3, /* a period is under way on each CPU that it visits */
    LARGEST_LAG = 12,
};

static const int64_t LEAST_WEIGHT_NS = 1000;

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

struct thread_time *thread_times_of(struct thread_times *times, pid_t pid, pid_t tid)
{
    uint32_t slot = stack_builder_thread(times->builder, pid, tid)->slot;
    while (times->by_slot.count <= slot) {
        ARRAY_PUSH(times->by_slot, {.waiting = false});
    }
    struct thread_time *thread = &times->by_slot.items[slot];
    if (thread->pid != pid || thread->tid != tid) {
        *thread = (struct thread_time){.pid = pid, .tid = tid};
    }
    return thread;
}

void thread_times_release(struct thread_times *times)
{
    free(times->by_slot.items);
    frame_pointer_search_release(&times->search);
}

struct timed_wait thread_times_bare_wait(struct thread_times *times,
                                         const struct thread_time *thread, uint64_t time_ns,
                                         const char *marker)
{
    struct raw_stack stack = stack_builder_root(times->builder, thread->pid, thread->tid);
    if (marker) {
        stack = raw_stacks_push_label(&stack_builder_tally(times->builder)->stacks, stack,
                                      RAW_MARKER, marker);
    }
    return (struct timed_wait){.sample = {.time_ns = time_ns,
                                          .stack = stack,
                                          .pid = thread->pid,
                                          .tid = thread->tid,
                                          .cpu = NO_CPU}};
}

static void count_wait(struct thread_times *times, struct timed_wait wait, uint64_t end_ns)
{
    if (end_ns > wait.sample.time_ns) {
        wait.sample.weight = end_ns - wait.sample.time_ns;
        tally_add_wait(stack_builder_tally(times->builder), &wait);
    }
}

void thread_times_end_wait(struct thread_times *times, struct thread_time *thread, uint64_t end_ns)
{
    if (thread->waiting) {
        count_wait(times, thread->wait, end_ns);
        thread->waiting = false;
    }
}

static void count_unsampled(struct thread_times *times, struct thread_time *thread,
                            uint64_t spared_ns, uint64_t time_ns)
{
    if (times->period_ns > 0 && thread->unsampled_ns > (int64_t)spared_ns) {
        struct unwound_sample sample =
            thread_times_bare_wait(times, thread, time_ns, MARKER_UNSAMPLED).sample;
        sample.weight = (uint64_t)thread->unsampled_ns - spared_ns;
        tally_add_sample(stack_builder_tally(times->builder), &sample);
        thread->unsampled_ns = (int64_t)spared_ns;
        times->unsampled_ns += sample.weight;
    }
}

void thread_times_add_running(struct thread_times *times, struct thread_time *thread,
                              uint64_t running_ns, uint64_t time_ns)
{
    int64_t period_ns = (int64_t)times->period_ns;
    thread->unsampled_ns += (int64_t)running_ns;
    if (thread->unsampled_ns > (LARGEST_LAG + 1) * period_ns) {
        count_unsampled(times, thread, LARGEST_LAG * times->period_ns, time_ns);
    }
    int64_t lag_ns = period_ns > 0 ? thread->unsampled_ns : 0;
    thread->correction_ns = lag_ns - clamp(lag_ns, 0, USUAL_LAG * period_ns);
}

uint64_t thread_times_weigh_sample(const struct thread_times *times, struct thread_time *thread,
                                   uint64_t time_ns, uint64_t period_ns)
{
    if (times->period_ns == 0) {
        return period_ns;
    }
    int64_t half_ns = (int64_t)period_ns / 2;
    int64_t change_ns = clamp(thread->correction_ns / 4, -half_ns, half_ns);
    int64_t most_ns = thread->unsampled_ns + (int64_t)(time_ns - thread->known_ns);
    int64_t weight_ns = clamp(most_ns, LEAST_WEIGHT_NS, (int64_t)period_ns + change_ns);
    thread->correction_ns -= change_ns;
    thread->unsampled_ns -= weight_ns;
    return (uint64_t)weight_ns;
}

void thread_times_end_thread(struct thread_times *times, struct thread_time *thread,
                             uint64_t time_ns)
{
    uint64_t before_ns = times->unsampled_ns;
    count_unsampled(times, thread, 0, time_ns);
    times->at_exits_ns += times->unsampled_ns - before_ns;
    *thread = (struct thread_time){.pid = thread->pid, .tid = thread->tid};
}

void thread_times_cut(struct thread_times *times, uint64_t end_ns, struct tally *tally)
{
    /* Its module may be let go after the cut. */
    frame_pointer_search_release(&times->search);
    for (size_t i = 0; i < times->by_slot.count; i++) {
        struct thread_time *thread = &times->by_slot.items[i];
        if (thread->waiting) {
            struct timed_wait part = thread->wait;
            part.unfinished = true;
            count_wait(times, part, end_ns);
        }
        if (thread->running_since_ns && end_ns > thread->running_since_ns) {
            thread->unsampled_ns += (int64_t)(end_ns - thread->running_since_ns);
            thread->running_since_ns = end_ns;
        }
        count_unsampled(times, thread, 0, end_ns - 1);
        thread->correction_ns = 0;
    }
    stack_builder_cut(times->builder, end_ns, tally);
    struct raw_stacks *next = &stack_builder_tally(times->builder)->stacks;
    for (size_t i = 0; i < times->by_slot.count; i++) {
        struct thread_time *thread = &times->by_slot.items[i];
        struct raw_stack *stack = &thread->wait.sample.stack;
        *stack = thread->waiting ? raw_stacks_copy(next, &tally->stacks, *stack) : RAW_STACK_EMPTY;
        thread->waker.stack = raw_stacks_copy(next, &tally->stacks, thread->waker.stack);
    }
}
