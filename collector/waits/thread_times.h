/* What is not yet counted of each thread's time: the wait that it is in, and for wall time the
 * running that no sample has stood for. */
#pragma once

#include "collector/stacks/stack_builder.h"
#include "collector/waits/lost_frame_pointer.h"

struct thread_time {
    pid_t pid;
    pid_t tid;
    bool waiting;
    struct timed_wait wait; /* without its end and its weight */
    int64_t unsampled_ns;   /* below 0 while samples are ahead of what we know it to have run */
    int64_t correction_ns;  /* the part of that which its next samples are to make good */
    uint64_t known_ns;      /* we know of all its running before this */

    /* When every switch is recorded. */
    uint64_t running_since_ns; /* 0 unless it may be on a CPU */

    /* When BPF reports. */
    uint64_t born_ns; /* these two as its last report had them */
    uint64_t ran_ns;
    uint64_t survey;        /* the last that found it in `wait` */
    struct raw_waker waker; /* of the wait that began at `waker_of_ns` */
    uint64_t waker_of_ns;
};

struct thread_times {
    struct stack_builder *builder;
    /* The period of samples, if running time is to be made up to what the scheduler says; or 0. */
    uint64_t period_ns;
    uint64_t unsampled_ns; /* counted so far */
    uint64_t at_exits_ns;  /* as much of that as threads left when they ended */
    ARRAY(struct thread_time) by_slot;
    struct frame_pointer_search search;
};

/* Valid until the next call. */
struct thread_time *thread_times_of(struct thread_times *times, pid_t pid, pid_t tid);
void thread_times_release(struct thread_times *times);

/* A wait of the thread that has no frames, or only `marker` if that is not NULL. */
struct timed_wait thread_times_bare_wait(struct thread_times *times,
                                         const struct thread_time *thread, uint64_t time_ns,
                                         const char *marker);
/* Does nothing unless the thread is waiting. */
void thread_times_end_wait(struct thread_times *times, struct thread_time *thread, uint64_t end_ns);
/* The thread has run for that much longer. What its samples cannot make good is counted under
 * MARKER_UNSAMPLED. */
void thread_times_add_running(struct thread_times *times, struct thread_time *thread,
                              uint64_t running_ns, uint64_t time_ns);
/* The time that a sample on the CPU is to stand for. Where threads share a timer, each gets more or
 * fewer than its share of samples by chance. This is up to half more than the period, or as much
 * less as it takes to keep to what the thread has run. */
uint64_t thread_times_weigh_sample(const struct thread_times *times, struct thread_time *thread,
                                   uint64_t time_ns, uint64_t period_ns);
void thread_times_end_thread(struct thread_times *times, struct thread_time *thread,
                             uint64_t time_ns);

/* stack_builder_cut, after counting all that is outstanding up to `end_ns`. Waits go on in the next
 * interval. */
void thread_times_cut(struct thread_times *times, uint64_t end_ns, struct tally *tally);
