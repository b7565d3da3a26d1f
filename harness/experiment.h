/* An experiment, from its plan to its saved results, a turn at a time. */
#pragma once

#include "harness/directory.h"
#include "harness/host/journal.h"
#include "harness/results/schedule.h"
#include "harness/run/supervisor.h"

struct experiment_request {
    const char *plan;
    const char *directory; /* may be NULL in a dry run */
    bool resume;
    bool dry; /* nothing is written, and none of the plan's commands runs */
    bool apply_to_host;
    void (*tell)(const char *lines); /* what is about to be done to the host */
};

struct experiment {
    struct plan *plan;
    struct ladder *ladder;
    struct directory directory;
    struct journal journal;
    struct results *results;
    struct schedule schedule;
    size_t turns_taken;
    unsigned seed;
    bool is_crowded;      /* other programs use the server's CPUs */
    struct error untried; /* why a dry run could not try the knobs; otherwise empty */
};

/* Reads and checks all that can be checked before the first run. */
struct experiment *experiment_open(const struct experiment_request *request,
                                   const struct watcher *watcher, struct error *err);
void experiment_free(struct experiment *experiment);

/* The turn that is due, or NULL when none is left. */
const struct turn *experiment_next(const struct experiment *experiment);
/* Carries it out, and saves the results. A failure ends the experiment; what was measured stays.
 * `run` is that of the turn's first participant. */
bool experiment_take_turn(struct experiment *experiment, const struct watcher *watcher,
                          struct run *run, struct error *err);
