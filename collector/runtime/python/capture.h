/* Gets the Python frames of a recording's samples, at the instant of each: with BPF, or else with
 * woken readers. Neither is started until there is a sign of Python. */
#pragma once

#include "collector/perf/target.h"
#include "collector/runtime/python/codes.h"

#include <linux/bpf.h>

struct python_capture;

struct python_capture *python_capture_new(void) NEVER_NULL;
/* Free it before the rings. */
void python_capture_free(struct python_capture *capture);

/* For the recorder. */

/* If the target looks like Python, chooses the reader now, so that its first samples are not late.
 * For woken readers it also lowers the default frequency in `options`. */
void python_capture_prepare(struct python_capture *capture, const struct target *target,
                            struct record_options *options, struct warnings *warnings);
/* For samples that another BPF program writes. It then makes a tail call through the one slot of
 * `program_array`, to a program of that type. Call it before python_capture_equip. */
void python_capture_follow(struct python_capture *capture, int program_array,
                           enum bpf_prog_type type);
/* Makes the events call the reader, once one is chosen. Call it before the events are opened, and
 * after each drain. Returns true if the events that are open must be replaced. */
bool python_capture_equip(struct python_capture *capture, const struct target *target,
                          struct event_set *events, struct cpu_rings *cpu_rings);
/* Call before each drain, with the time up to which the last one went. */
void python_capture_begin_batch(struct python_capture *capture, uint64_t drained_ns);

/* For the runtime. */

/* Has frames read for this process, and for its forks. */
void python_capture_watch(struct python_capture *capture, pid_t pid, pid_t tid,
                          const struct python_process *process);
/* The sample's stack, or NULL. It lasts until the next call. A sample of no CPU is of a thread that
 * is asleep, and is read now. */
const struct python_stack *python_capture_find(struct python_capture *capture,
                                               const struct runtime_target *target,
                                               const struct python_process *process,
                                               const struct runtime_sample *sample);
struct python_codes *python_capture_codes(struct python_capture *capture);
/* Why a sample may lack its frames, as runtime_note_sample takes it. */
const char *python_capture_excuse(const struct python_capture *capture);
