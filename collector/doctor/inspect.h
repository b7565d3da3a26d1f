/* Looks over a host, and some of its processes, for `profile doctor`. It only reads.
 *
 * The result is a profile that has facts and no samples, since that is how the analyzer hears from
 * the collector. parts.h lists the facts that each part sets, and analyzer/doctor/rules.c judges
 * them. A fact that cannot be learnt is left unset, and in its place are:
 *
 *     why.CHECK         what stood in the way
 *     privilege.CHECK   what root would have seen
 */
#pragma once

#include "collector/doctor/clock_timing.h"
#include "model/profile.h"

struct inspection_request {
    const char *root; /* a saved copy of /proc, /sys and /boot; NULL for this machine */
    const int *pids;  /* the first one's network namespace is the one looked at */
    size_t pid_count;
    bool clock_only;
};

/* `timings` is filled in unless the host is a saved one. Fails for a root that is no directory,
 * and for a pid that this machine does not have. */
struct profile *inspect_host(const struct inspection_request *request,
                             struct clock_timings *timings, struct error *err);
