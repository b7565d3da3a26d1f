/* Which host, and which of its processes, `doctor` is to inspect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct inspection_request {
    const char *root; /* a saved copy of /proc, /sys and /boot; NULL for this machine */
    const int *pids;  /* the network checks use the first one's namespace */
    size_t pid_count;
    bool clock_only; /* of the host, inspect nothing but the clock */
};
