/* What this process may do, and what it would take to do more. */
#pragma once

#include "model/base/error.h"

#define PRIVILEGE_CONTAINER_REMEDY                                                                 \
    "Start the container with --cap-add PERFMON --cap-add SYSLOG --cap-add SYS_PTRACE (SYS_ADMIN " \
    "before Linux 5.8,\nor where kernel.perf_event_paranoid is above 2), or profile it from the "  \
    "host, by --pid or --cgroup."

/* The numbers of linux/capability.h. The headers of some supported distributions lack the last. */
enum capability {
    CAPABILITY_SYS_ADMIN = 21,
    CAPABILITY_SYSLOG = 34,
    CAPABILITY_PERFMON = 38,
};

/* False inside a user namespace, whose capabilities count for nothing with perf events. */
bool privilege_has(enum capability capability);

/* These set a cause and its remedy, and return false. */

/* perf_event_open denied us `what`, which any user may do when kernel.perf_event_paranoid is at
 * most `needed`. */
bool privilege_explain_denial(const char *what, int needed, struct error *err);
/* `path`, which is /proc/kallsyms, has zeros for addresses. */
bool privilege_explain_hidden_addresses(const char *path, struct error *err);
