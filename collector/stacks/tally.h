/* Counts samples by raw stack while recording. tally_names.h makes a profile of the counts. */
#pragma once

#include "collector/runtime/runtime_notes.h"
#include "collector/stacks/unwound_sample.h"
#include "model/time_log.h"

/* Rows whose `stack` is the number of a struct raw_stack, not of a profile's stack. */
struct raw_rows {
    struct row_table table;
};

/* All zeros is empty. */
struct tally {
    struct raw_stacks stacks;
    struct raw_rows rows;
    struct time_log log; /* its stacks are raw ones too */
    bool wall;           /* samples of CPU time and waits are counted together, in nanoseconds */
    uint64_t lost;
    uint64_t throttled;
    uint64_t start_ns;
    uint64_t without_rule; /* incomplete samples that a larger stack copy would not have mended */
    uint64_t without_user_stack; /* others, which came with no user registers or an empty copy */
    struct runtime_notes runtime_notes;
};

/* The thread or interrupt that ended a wait. */
struct raw_waker {
    struct raw_stack stack; /* stands on a RAW_COMMAND; empty if the waker is not known */
    int32_t pid;
    int32_t tid;
    bool interrupt; /* the thread, if there is one, only happened to be on that CPU */
    bool outside;   /* not one of the target's threads */
};

struct timed_wait {
    /* Its weight is the time that it stands for, which is more than it lasted if it was sampled. */
    struct unwound_sample sample;
    uint64_t end_ns;    /* 0 if it lasted as long as it weighs */
    uint64_t woken_ns;  /* from then on it was runnable; 0 if not known */
    bool preempted;     /* it was runnable throughout */
    bool began_earlier; /* than the start or the last cut */
    bool unfinished;    /* at the cut */
    struct raw_waker waker;
};

void tally_release(struct tally *tally);

void tally_add_sample(struct tally *tally, const struct unwound_sample *sample);
/* Spreads the wait over the time slices that it spans, and ends its stack in the marker of its
 * state. Time before `start_ns` is left out. */
void tally_add_wait(struct tally *tally, const struct timed_wait *wait);

bool tally_is_empty(const struct tally *tally);

static inline struct raw_stack raw_rows_stack(const struct raw_rows *rows, size_t row)
{
    return (struct raw_stack){rows->table.items[row].stack};
}
