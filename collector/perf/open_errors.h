/* Why the kernel refused, and the remedy. Each takes the cause from errno, and returns false. */
#pragma once

#include "collector/perf/event.h"

#include <sys/types.h>

/* Not even our own user code may be sampled. */
bool refusal_of_everything(struct error *err);
/* `what` needs kernel.perf_event_paranoid to be at most `needed`, or privilege. */
bool refusal_of_privilege(const char *what, int needed, struct error *err);
bool refusal_of_event(const struct event *event, struct error *err);
bool refusal_of_process(pid_t pid, struct error *err);
bool refusal_of_descriptors(size_t needed, struct error *err);
/* The remedy for too little locked memory; the caller has set the cause. */
bool refusal_of_locked_memory(size_t wanted, struct error *err);
