/* Finds, in a CPU's ring, the threads that left the CPU as soon as they were sampled and have not
 * come back. Their frames are still those of the sample. It only looks, and another thread of ours
 * may be draining the ring meanwhile. */
#pragma once

#include "collector/perf/ring.h"

#include <sys/types.h>

enum {
    STOPPED_LIMIT = 8
};

/* The time that the kernel may take to write a sample and switch tasks. A thread that is switched
 * out later than this has run on. */
#define STOPS_WITHIN_NS UINT64_C(120000)

struct stopped_thread {
    pid_t pid, tid;
    uint64_t first_ns, last_ns; /* of its samples: several events can give one each at a time */
    bool in_kernel;
    bool stopped;
};

/* Set the first two, and leave the rest zero. */
struct stopped_threads {
    const struct ring *ring;
    bool real_time;   /* the reader is, so no thread gets back to its own code before it runs */
    uint64_t scanned; /* how far in the ring */
    struct stopped_thread items[STOPPED_LIMIT]; /* in the order of time */
    size_t count;
};

/* Replaces the items by those of the records since the last call. */
void stopped_threads_scan(struct stopped_threads *threads);
