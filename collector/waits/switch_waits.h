/* Waits without BPF: a sample each time that a thread leaves the CPU, and a record when it is back.
 */
#pragma once

#include "collector/waits/thread_times.h"

/* A thread that was there before the start. Call it before any record of the thread. */
void switch_waits_add_thread(struct thread_times *times, pid_t tid,
                             const struct thread_status *status);
/* The sample of a switch. */
void switch_waits_begin(struct thread_times *times, const struct perf_record *record);
/* Any record that is no sample, before the stack builder has it. */
void switch_waits_follow(struct thread_times *times, const struct perf_record *record);
