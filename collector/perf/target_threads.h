/* The threads of a target that is made of processes: those that we attached to, and those that
 * they have started since. */
#pragma once

#include "collector/perf/decode.h"
#include "model/base/memory.h"
#include "model/base/pair_set.h"
#include "model/row_table.h"

/* For each event, the newest attachment that has produced a record. */
struct newest_attachments {
    uint32_t of_event[EVENT_LIMIT];
    uint64_t last_id; /* these two are of the last sample */
    uint64_t last_ns;
};

struct target_thread {
    pid_t tid;
    pid_t pid; /* 0 once the id has passed to a thread outside the target */
    struct newest_attachments newest;
    bool has_threads;   /* of a leader, during a sweep: its process is still in the table */
    uint64_t exited_ns; /* 0 while it lives */
};

/* All zeros is empty. Pointers into it are valid until the next thread is added or swept. */
struct target_threads {
    struct pair_set tids; /* numbers the list */
    ARRAY(struct target_thread) list;
    size_t exits; /* since the last sweep */
};

void target_threads_release(struct target_threads *threads);

/* NULL if it is not in the table. */
struct target_thread *target_threads_find(const struct target_threads *threads, pid_t tid);
/* Adds the thread and its process's leader, where they are new. */
struct target_thread *target_threads_add(struct target_threads *threads, pid_t pid, pid_t tid);
bool target_threads_has_process(const struct target_threads *threads, pid_t pid);

/* Follows a fork, exec or exit of one of the target's threads. */
void target_threads_follow(struct target_threads *threads, const struct perf_record *record);
/* A thread outside the target has been started with this id. */
void target_threads_disown(struct target_threads *threads, pid_t tid);

static inline bool target_thread_is_live(const struct target_thread *thread)
{
    return !thread->exited_ns && thread->tid > 0;
}
