/* A system-call filter like the one that Docker gives a container: a long list of what is allowed.
 */
#pragma once

#include <stdbool.h>

/* Filters this process and all that it starts. `kind` is "docker", or "uncached": the same list,
 * run at each call as it was before Linux 5.11 learned to remember verdicts. Sets errno. */
bool seccomp_filter_apply(const char *kind);
