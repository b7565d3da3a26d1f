/* Tries a plan's knobs and sysctls in namespaces that are thrown away, before any of the plan's
 * own commands runs. */
#pragma once

#include "harness/plan/ladder.h"
#include "harness/run/supervisor.h"

enum preflight_outcome {
    PREFLIGHT_PASSED,     /* the knobs that this machine lacks are now left out of the ladder */
    PREFLIGHT_IMPOSSIBLE, /* the network cannot be made */
    PREFLIGHT_REFUSED,    /* the plan has a mistake */
};

enum preflight_outcome preflight_run(struct ladder *ladder, const struct watcher *watcher,
                                     struct error *err);
