#include "collector/runtime/python/stopped_threads.h"

#include <string.h>

/* With the sample type that probe.c asks for, a sample has these after its identifier and address,
 * and any other record has them before its last two words. */
struct thread_and_time {
    pid_t pid, tid;
    uint64_t time_ns;
};

enum {
    AFTER_SAMPLE_START = sizeof(struct perf_event_header) + 2 * sizeof(uint64_t),
    BEFORE_RECORD_END = sizeof(struct thread_and_time) + 2 * sizeof(uint64_t),
};

/* Records are made of words, and no word wraps around the ring's end. */
static void copy_words(const struct ring *ring, uint64_t at, void *words, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        memcpy((char *)words + i, ring->data + ((at + i) & (ring->size - 1)), sizeof(uint64_t));
    }
}

static struct stopped_thread *find(struct stopped_threads *threads, pid_t tid)
{
    for (size_t i = 0; i < threads->count; i++) {
        if (threads->items[i].tid == tid) {
            return &threads->items[i];
        }
    }
    return NULL;
}

static void drop(struct stopped_threads *threads, struct stopped_thread *thread)
{
    size_t after = (size_t)(threads->items + --threads->count - thread);
    memmove(thread, thread + 1, after * sizeof *thread);
}

static void follow_sample(struct stopped_threads *threads, struct thread_and_time sample,
                          uint16_t misc)
{
    struct stopped_thread *earlier = find(threads, sample.tid);
    bool together = earlier && sample.time_ns <= earlier->first_ns + STOPS_WITHIN_NS;
    struct stopped_thread thread = {
        .pid = sample.pid,
        .tid = sample.tid,
        .first_ns = together ? earlier->first_ns : sample.time_ns,
        .last_ns = sample.time_ns,
        .in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
    };
    if (earlier || threads->count == STOPPED_LIMIT) {
        drop(threads, earlier ? earlier : threads->items);
    }
    threads->items[threads->count++] = thread;
}

/* A thread that was sampled in its own code and then went to sleep has run on, however briefly.
 * One that was sampled in the kernel may be preempted only much later, as it is about to leave. */
static void follow_switch(struct stopped_threads *threads, struct thread_and_time switched,
                          uint16_t misc)
{
    struct stopped_thread *thread = find(threads, switched.tid);
    if (!thread) {
        return;
    }
    bool preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    bool soon = switched.time_ns <= thread->last_ns + STOPS_WITHIN_NS;
    thread->stopped = (misc & PERF_RECORD_MISC_SWITCH_OUT) &&
                      (soon ? preempted || thread->in_kernel
                            : preempted && thread->in_kernel && threads->real_time);
    if (!thread->stopped) {
        drop(threads, thread);
    }
}

void stopped_threads_scan(struct stopped_threads *threads)
{
    const struct ring *ring = threads->ring;
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
    /* What has been drained stays in the ring until the kernel comes round again. */
    uint64_t at = head - threads->scanned < ring->size / 2 ? threads->scanned : tail;
    threads->scanned = head;
    threads->count = 0;
    for (struct perf_event_header header; at < head; at += header.size) {
        struct thread_and_time record;
        copy_words(ring, at, &header, sizeof header);
        if (header.size == 0 || header.size % sizeof(uint64_t) != 0) {
            break;
        }
        if (header.type == PERF_RECORD_SAMPLE) {
            copy_words(ring, at + AFTER_SAMPLE_START, &record, sizeof record);
            follow_sample(threads, record, header.misc);
        } else if (header.type == PERF_RECORD_SWITCH ||
                   header.type == PERF_RECORD_SWITCH_CPU_WIDE) {
            copy_words(ring, at + header.size - BEFORE_RECORD_END, &record, sizeof record);
            follow_switch(threads, record, header.misc);
        }
    }
    for (size_t i = threads->count; i-- > 0;) {
        if (!threads->items[i].stopped || threads->items[i].tid <= 0) {
            drop(threads, &threads->items[i]);
        }
    }
}
