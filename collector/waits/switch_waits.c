#include "collector/waits/switch_waits.h"

#include "collector/waits/blocked_stack.h"
#include "model/frame.h"

void switch_waits_add_thread(struct thread_times *times, pid_t tid,
                             const struct thread_status *status)
{
    struct thread_time *thread = thread_times_of(times, status->pid, tid);
    uint64_t start_ns = stack_builder_tally(times->builder)->start_ns;
    if (status->state == 'R') {
        thread->running_since_ns = start_ns;
        return;
    }
    thread->waiting = true;
    if (!blocked_stack_from_procfs(times->builder, &times->search, status->pid, tid,
                                   &thread->wait.sample)) {
        thread->wait = thread_times_bare_wait(times, thread, start_ns, MARKER_ALREADY_BLOCKED);
    }
    thread->wait.sample.time_ns = start_ns;
    thread->wait.began_earlier = true;
}

static void stop_running(struct thread_times *times, struct thread_time *thread, uint64_t time_ns)
{
    if (thread->running_since_ns && time_ns > thread->running_since_ns) {
        thread_times_add_running(times, thread, time_ns - thread->running_since_ns, time_ns);
    }
    thread->running_since_ns = 0;
}

/* This replaces a wait whose end was never seen. */
void switch_waits_begin(struct thread_times *times, const struct perf_record *record)
{
    bool never_wakes = record->tid <= 0 ||
                       stack_builder_thread(times->builder, record->pid, record->tid)->exited_ns;
    if (never_wakes) {
        return;
    }
    struct thread_time *thread = thread_times_of(times, record->pid, record->tid);
    thread->waiting = true;
    thread->wait = (struct timed_wait){0};
    stack_builder_unwind(times->builder, record, &thread->wait.sample);
}

static void follow_switch(struct thread_times *times, struct thread_time *thread,
                          const struct perf_record *record)
{
    if (record->switched.out) {
        stop_running(times, thread, record->time);
        /* The time that its sample took was time on the CPU. */
        thread->wait.sample.time_ns = record->time;
        thread->wait.preempted |= record->switched.preempted;
        return;
    }
    /* It is new, or /proc showed it runnable, and only now does it get a CPU. */
    if (!thread->waiting && thread->running_since_ns && stack_builder_tally(times->builder)->wall) {
        thread->waiting = true;
        thread->wait = thread_times_bare_wait(times, thread, thread->running_since_ns, NULL);
        thread->wait.woken_ns = thread->running_since_ns;
    }
    thread_times_end_wait(times, thread, record->time);
    thread->running_since_ns = thread->known_ns = record->time;
}

void switch_waits_follow(struct thread_times *times, const struct perf_record *record)
{
    bool executes = record->kind == RECORD_NAME && record->name.exec;
    bool starts = record->kind == RECORD_FORK || executes;
    const struct thread *known =
        process_table_find(stack_builder_processes(times->builder), record->tid);
    bool is_alive = known && !known->exited_ns && known->process->pid == record->pid;
    if (record->tid <= 0 ||
        !(starts || (is_alive && (record->kind == RECORD_SWITCH || record->kind == RECORD_EXIT)))) {
        return;
    }
    struct thread_time *thread = thread_times_of(times, record->pid, record->tid);
    if (record->kind == RECORD_SWITCH) {
        follow_switch(times, thread, record);
        return;
    }
    stop_running(times, thread, record->time);
    if (!executes) {
        thread_times_end_thread(times, thread, record->time);
    }
    thread->waiting = false;
    thread->running_since_ns = thread->known_ns = starts ? record->time : 0;
}
