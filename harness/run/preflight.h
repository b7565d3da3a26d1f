/* Tries a plan's knobs and sysctls in namespaces that are thrown away, before any of the plan's
 * own commands runs. */
#pragma once

#include "harness/host/journal.h"
#include "harness/plan/ladder.h"
#include "harness/run/supervisor.h"

enum preflight_outcome {
    PREFLIGHT_PASSED,     /* the knobs that this machine lacks are now left out of the ladder */
    PREFLIGHT_IMPOSSIBLE, /* the network cannot be made */
    PREFLIGHT_REFUSED,    /* the plan has a mistake */
};

/* A change to the host is made and undone at once; without an open journal it is only worked out.
 */
enum preflight_outcome preflight_run(struct ladder *ladder, const struct journal *journal,
                                     const struct watcher *watcher, struct error *err);
