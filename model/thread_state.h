/* What a thread was doing. The marker that ends a stack tells, so the state survives every format.
 */
#pragma once

#include "model/profile.h"

/* Repeated as STATE in the viewer's states.js. */
enum thread_state {
    STATE_RUNNING,
    STATE_RUNNABLE, /* it wanted a CPU, and had none */
    STATE_BLOCKED,
    STATE_COUNT,
};

struct state_weights {
    uint64_t weights[STATE_COUNT];
};

/* "running", "runnable" or "blocked". */
const char *thread_state_word(enum thread_state state);

/* Of the time that the counted event has in this stack. */
enum thread_state stack_state(const struct profile *profile, uint32_t stack);
/* The thread's name at the root of the stack, or "" if it has none. */
const char *stack_command(const struct profile *profile, uint32_t stack);
