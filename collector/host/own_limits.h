/* Our own process's descriptor limit and priority, raised while it records. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

/* As they were. */
struct own_limits {
    struct rlimit descriptors;
    int niceness;
    bool tried_real_time;
    bool is_real_time;
};

struct own_limits own_limits_read(void);
/* These do what our privilege allows. Fork a command first: it must not inherit them. */
void own_limits_raise(const struct own_limits *limits);
/* No niceness gets a CPU in time among a thousand runnable threads. */
void own_limits_go_real_time(struct own_limits *limits);

void own_limits_restore_priority(struct own_limits *limits);
void own_limits_restore(struct own_limits *limits);
