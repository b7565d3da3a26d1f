/* The part of a recording that follows threads off the CPU, for --off-cpu and --wall. It uses BPF
 * where it can, and otherwise samples every switch. */
#pragma once

#include "collector/stacks/stack_builder.h"
#include "collector/waits/wait_account.h"
#include "collector/waits/wait_probe.h"

struct wait_recorder;

/* `events` are those for sampling every switch, the last of which is the switch. They are changed
 * to suit the method. The last three arguments are borrowed. */
struct wait_recorder *wait_recorder_new(const struct record_options *options,
                                        struct warnings *warnings, struct event_list *events,
                                        const struct target *target,
                                        const struct cpu_rings *cpu_rings);
void wait_recorder_free(struct wait_recorder *waits);
/* NULL if every switch is sampled. */
const struct wait_probe *wait_recorder_probe(const struct wait_recorder *waits);

/* Call it once the target is attached to, and just before it is started. */
bool wait_recorder_start(struct wait_recorder *waits, struct stack_builder *builder,
                         uint32_t stack_copy, struct error *err);
/* Call when processes have joined the target other than by being started in it. */
bool wait_recorder_enrol(struct wait_recorder *waits, struct error *err);
/* A thread that was there before the start. Without BPF, call it before any record of the thread.
 */
void wait_recorder_add_thread(struct wait_recorder *waits, pid_t tid,
                              const struct thread_status *status);
/* Call it after a drain, to adapt to the rate of switches. */
void wait_recorder_catch_up(struct wait_recorder *waits);
bool wait_recorder_resize(struct wait_recorder *waits, uint32_t stack_copy);

/* Offer it every record before the target does. Returns true for one that BPF wrote. */
bool wait_recorder_take_report(struct wait_recorder *waits, const struct perf_record *record);
/* In place of stack_builder_add. */
void wait_recorder_add(struct wait_recorder *waits, const struct perf_record *record);

/* Whether the events should be those of whole CPUs. A thread's own add to each of its switches and
 * miss brief threads. A CPU's cost other processes, but only if they take samples. */
bool wait_recorder_wants_cpus(const struct wait_recorder *waits);

/* Call it between the two drains that come before a cut. */
void wait_recorder_survey(struct wait_recorder *waits);
void wait_recorder_stop(struct wait_recorder *waits);
/* In place of stack_builder_cut. */
struct wait_account wait_recorder_cut(struct wait_recorder *waits, uint64_t end_ns,
                                      struct tally *tally);
