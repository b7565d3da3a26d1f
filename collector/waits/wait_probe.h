/* The BPF programs that time a target's waits: loads them, tells them which threads to follow, and
 * leads their samples into the recording's rings. */
#pragma once

#include "collector/bpf/waits.h"
#include "collector/perf/target.h"
#include "collector/symbolize/kernel/scheduler_code.h"

#include <linux/bpf.h>

struct wait_probe;

struct wait_probe_options {
    const struct target *target; /* borrowed, as are the next two */
    const struct cpu_rings *cpu_rings;
    const struct scheduler_code *code;
    bool wall;
    bool wakers;
};

/* Loads and attaches the programs. They follow no process yet. */
struct wait_probe *wait_probe_new(const struct wait_probe_options *options, struct error *err);
void wait_probe_free(struct wait_probe *probe);

/* From now on, samples have this layout and this much of the stack. On failure errno says why. */
bool wait_probe_open_outputs(struct wait_probe *probe, const struct perf_event_attr *layout,
                             uint32_t stack_copy);
/* Follows the target's threads that are not followed yet, or a command from its exec. Call it
 * again if processes join the target other than by being started in it. */
bool wait_probe_enrol(struct wait_probe *probe, struct error *err);
/* Makes a switch cheaper, by timing it in the resuming thread alone. Waits that are still open
 * at a cut then lack the scheduler's own frames. */
void wait_probe_economise(struct wait_probe *probe);
void wait_probe_stop(struct wait_probe *probe);

volatile struct waits_control *wait_probe_control(const struct wait_probe *probe);

struct thread_reports {
    ARRAY(struct thread_report) list;
};

/* Replaces the list by the followed threads, as they are now. */
void wait_probe_list_threads(const struct wait_probe *probe, struct thread_reports *reports);

/* A program of `type` in the one slot of `program_array` runs after each sample, in its thread. */
struct wait_probe_hook {
    int program_array;
    enum bpf_prog_type type;
};

struct wait_probe_hook wait_probe_after_wait(const struct wait_probe *probe);
struct wait_probe_hook wait_probe_after_waking(const struct wait_probe *probe);
