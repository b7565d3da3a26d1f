/* Errors for a perf event that could not be opened, each with its remedy. Each function takes the
 * cause from errno, and returns false. */
#pragma once

#include "collector/perf/event.h"
#include "model/base/error.h"

#include <sys/types.h>

/* Not even our own user code may be sampled. */
bool open_error_everything(struct error *err);
bool open_error_event(const struct sampled_event *event, struct error *err);
bool open_error_process(pid_t pid, struct error *err);
bool open_error_descriptors(size_t needed, struct error *err);
/* The remedy for too little locked memory; the caller has set the cause. */
bool open_error_locked_memory(size_t wanted, struct error *err);
