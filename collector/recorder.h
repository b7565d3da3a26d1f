/* Records a profile from the running kernel: opens the events, drains their rings into a stack
 * builder, and hands over what it counted. */
#pragma once

#include "collector/perf/record_options.h"
#include "model/base/text.h"
#include "model/profile.h"

struct recorder;

/* Attaches, and starts sampling. */
struct recorder *recorder_start(const struct record_options *options, struct error *err);
void recorder_free(struct recorder *recorder);

/* These are known from the start. */
const struct event *recorder_event(const struct recorder *recorder);
/* Appends words such as "cycles at 999 Hz and every sched:sched_switch". */
void recorder_describe_events(const struct recorder *recorder, struct text *text);
const struct origin *recorder_origin(const struct recorder *recorder);
/* Something that the recording lacks, such as kernel stacks, with its remedy. NULL past the last
 * warning. Each is also a note of the profile. */
const struct error *recorder_warning(const struct recorder *recorder, size_t position);

/* Takes samples until `until_ns` after the start, or a signal arrives. Returns false once every
 * target has exited. */
bool recorder_run(struct recorder *recorder, uint64_t until_ns);
uint64_t recorder_elapsed_ns(const struct recorder *recorder);
uint64_t recorder_samples(const struct recorder *recorder);

/* Ends sampling, and takes in what the kernel still holds. */
void recorder_stop(struct recorder *recorder);
/* The profile of the time since the start, or since the last call. Fails if it has no samples,
 * and says why. */
struct profile *recorder_take(struct recorder *recorder, struct error *err);

/* The quick first half of recorder_take, for a caller that names one interval in a child process
 * while it records the next. recording.h has the second half. */
struct recording *recorder_cut(struct recorder *recorder) NEVER_NULL;

/* Lets go of the files that only the intervals so far needed. Call it straight after a cut, once
 * that has been named or copied to a child process. */
void recorder_let_go(struct recorder *recorder);

/* Ends a command that still runs. Returns the status that it failed with by itself, or 0. */
int recorder_finish_command(struct recorder *recorder);
