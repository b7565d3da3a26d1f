/* The waits in a profile's log, each whole, the longest first. */
#pragma once

#include "model/thread_state.h"

struct listed_wait {
    uint64_t start_ns;    /* as users see it: since the recording's start */
    uint64_t duration_ns; /* until the thread ran again */
    uint64_t runnable_ns; /* the end of that, where it is known */
    uint32_t stack;
    int32_t pid;
    int32_t tid;
    uint32_t waker;          /* for time_log_waker, or 0 */
    enum thread_state state; /* at its start */
    uint8_t marks;           /* ENTRY_BEGAN_EARLIER and ENTRY_UNFINISHED */
    bool idle;
};

/* A thread's idling at one place. Its time is that of the rows, so nothing is missing from it. */
struct idling {
    uint32_t stack; /* one of them */
    int32_t tid;
    uint64_t total_ns;
    uint64_t longest_ns;
};

struct wait_list {
    ARRAY(struct listed_wait) waits;
    ARRAY(struct idling) idling; /* the most time first */
};

/* Fails if the profile has no waits, or not their times. */
bool wait_list_make(struct wait_list *list, const struct profile *profile, struct error *err);
/* Threads that queue for a lock wake each other in turn. Gives the first wait of the queue that
 * this one stood in, whose waker is the cause of them all. That may be `wait` itself. */
const struct listed_wait *wait_list_head_of_queue(const struct wait_list *list,
                                                  const struct profile *profile,
                                                  const struct listed_wait *wait);
void wait_list_release(struct wait_list *list);
