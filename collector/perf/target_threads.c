#include "collector/perf/target_threads.h"

#include "collector/host/clock.h"

#include <stdlib.h>

enum {
    EXITS_BEFORE_SWEEP = 1024
};

void target_threads_release(struct target_threads *threads)
{
    pair_set_release(&threads->tids);
    free(threads->list.items);
}

struct target_thread *target_threads_find(const struct target_threads *threads, pid_t tid)
{
    uint32_t number = 0;
    return pair_set_find(&threads->tids, (uint32_t)tid, 0, &number) ? &threads->list.items[number]
                                                                    : NULL;
}

/* Ids are reused, so this may replace an earlier thread. */
static struct target_thread *put(struct target_threads *threads, struct target_thread thread)
{
    uint32_t number = pair_set_add(&threads->tids, (uint32_t)thread.tid, 0);
    if (number == threads->list.count) {
        ARRAY_PUSH(threads->list, thread);
    }
    threads->list.items[number] = thread;
    return &threads->list.items[number];
}

bool target_threads_has_process(const struct target_threads *threads, pid_t pid)
{
    const struct target_thread *leader = target_threads_find(threads, pid);
    return leader && leader->pid == pid;
}

struct target_thread *target_threads_add(struct target_threads *threads, pid_t pid, pid_t tid)
{
    struct target_thread *thread = target_threads_find(threads, tid);
    if (thread && thread->pid == pid) {
        return thread;
    }
    if (!target_threads_has_process(threads, pid)) {
        put(threads, (struct target_thread){.tid = pid, .pid = pid});
    }
    return put(threads, (struct target_thread){.tid = tid, .pid = pid});
}

/* An exiting thread is still sampled for a moment after its exit record. */
static bool is_long_gone(const struct target_thread *thread, uint64_t now_ns)
{
    return thread->exited_ns && thread->exited_ns + SECOND_NS < now_ns;
}

/* Forgets the threads that are long gone, but for the leaders of processes that still run. */
static void sweep(struct target_threads *threads, uint64_t now_ns)
{
    struct target_threads kept = {0};
    for (size_t i = 0; i < threads->list.count; i++) {
        const struct target_thread *thread = &threads->list.items[i];
        struct target_thread *leader = target_threads_find(threads, thread->pid);
        if (leader && !is_long_gone(thread, now_ns)) {
            leader->has_threads = true;
        }
    }
    for (size_t i = 0; i < threads->list.count; i++) {
        const struct target_thread *thread = &threads->list.items[i];
        if (thread->has_threads || !is_long_gone(thread, now_ns)) {
            put(&kept, *thread)->has_threads = false;
        }
    }
    target_threads_release(threads);
    *threads = kept;
}

void target_threads_follow(struct target_threads *threads, const struct perf_record *record)
{
    if (record->kind == RECORD_FORK) {
        *target_threads_add(threads, record->pid, record->tid) =
            (struct target_thread){.tid = record->tid, .pid = record->pid};
    } else if (record->kind == RECORD_NAME && record->name.exec) {
        /* Another thread's exec ends the leader, and takes over its id. */
        target_threads_add(threads, record->pid, record->tid)->exited_ns = 0;
    } else if (record->kind == RECORD_EXIT) {
        target_threads_add(threads, record->pid, record->tid)->exited_ns = record->time | 1;
        if (++threads->exits >= EXITS_BEFORE_SWEEP && threads->exits >= threads->list.count / 4) {
            sweep(threads, record->time);
        }
    }
}

void target_threads_disown(struct target_threads *threads, pid_t tid)
{
    struct target_thread *thread = target_threads_find(threads, tid);
    if (thread) {
        *thread = (struct target_thread){.tid = tid, .exited_ns = 1};
    }
}
