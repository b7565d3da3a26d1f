/* Records a profile from the running kernel. */
#pragma once

#include "model/cpu_list.h"
#include "model/profile.h"

#include <sys/types.h>

enum target_kind {
    TARGET_PIDS,
    TARGET_CPUS,
    TARGET_CGROUP,
    TARGET_COMMAND,
};

/* Zero is the default of each field. What they point to outlives the recorder. */
struct record_options {
    enum target_kind target;
    const pid_t *pids;
    size_t pid_count;
    const struct cpu_list *cpus; /* NULL for all; with another kind of target, narrows it */
    const char *cgroup;
    char *const *command;

    const char *event;
    uint32_t frequency;
    uint32_t stack_size; /* bytes of stack in each sample; by default, what the target needs */
    bool frame_pointers;
    bool off_cpu;
    bool no_stitch;
};

struct recorder;

/* Attaches, and starts sampling. */
struct recorder *recorder_start(const struct record_options *options, struct error *err);
void recorder_free(struct recorder *recorder);

/* These are known from the start. */
const struct event *recorder_event(const struct recorder *recorder);
const struct origin *recorder_origin(const struct recorder *recorder);
/* What we do without, and how to get it. NULL past the last. Each is also a note of the profile. */
const struct error *recorder_warning(const struct recorder *recorder, size_t position);

/* Takes samples until `until_ns` after the start, or a signal arrives. Returns false once every
 * target has exited. */
bool recorder_run(struct recorder *recorder, uint64_t until_ns);
uint64_t recorder_elapsed_ns(const struct recorder *recorder);
uint64_t recorder_samples(const struct recorder *recorder);

/* Ends sampling, and takes in what the kernel still holds. */
void recorder_stop(struct recorder *recorder);
/* The profile of the time since the start, or since the last call. Fails if it has no samples,
 * saying that the target was idle. */
struct profile *recorder_take(struct recorder *recorder, struct error *err);

/* recorder_take in two steps, for a caller that names one interval, in a child process, while it
 * records the next. The first is quick. */
struct recording;
struct recording *recorder_cut(struct recorder *recorder) NEVER_NULL;
struct profile *recording_name(const struct recording *recording, struct error *err);
void recording_free(struct recording *recording);

/* Ends a command that still runs. Returns the status that it failed with by itself, or 0. */
int recorder_finish_command(struct recorder *recorder);

/* Start, run, stop and take, for a caller that shows no progress. */
struct profile *record_for(const struct record_options *options, uint64_t duration_ns,
                           struct error *err);
