/* Reads Python's frames without BPF. A thread of ours waits on each CPU, and each sample wakes it.
 * It takes the CPU from the sampled thread, whose frames therefore stand still while it reads. */
#pragma once

#include "collector/perf/cpu_rings.h"
#include "collector/runtime/python/user_walk.h"

struct woken_readers;

struct woken_readers *woken_readers_new(void) NEVER_NULL;
/* Free them before the rings. */
void woken_readers_free(struct woken_readers *readers);

/* The events must wake their ring at each sample, and record switches. From now on cpu_rings_wait
 * is woken by the readers, and only when a ring is filling. */
void woken_readers_start(struct woken_readers *readers, struct cpu_rings *cpu_rings);
void woken_readers_watch(struct woken_readers *readers, struct python_key key,
                         const struct python_process *process);
/* Whether the reader of a CPU has dealt with a sample of that time. */
bool woken_readers_are_done(const struct woken_readers *readers, int cpu, uint64_t time_ns);
/* Hands the sink the records so far. */
void woken_readers_collect(struct woken_readers *readers, python_record_sink *sink, void *context);
