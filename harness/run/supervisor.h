/* Each run happens in a process of its own, the supervisor, which owns its namespaces and is the
 * ancestor of all its commands. The supervisor has its own session and name, so a SIGKILL meant for
 * `profile` passes it by: it sees its parent go, stops the server, runs the teardown, and ends
 * every process that is left. Should the supervisor die instead, its parent ends them. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct supervisor;

/* What happens in the supervisor. `report` is shared with the parent. */
struct supervisor_task {
    bool (*work)(struct supervisor *supervisor, const void *order, void *report, struct error *err);
    const void *order;
    void *report; /* copied in, and back out at the end */
    size_t report_size;
};

struct watcher {
    /* Called in the parent a few times a second. Returning false stops the run. */
    bool (*carry_on)(void *context, const char *phase);
    void *context;
};

bool supervisor_run(const struct supervisor_task *task, const struct watcher *watcher,
                    struct error *err);

/* The rest is for the supervisor itself. */

/* `phase` is a literal, such as "warming up". */
void supervisor_announce(struct supervisor *supervisor, const char *phase);
/* Sleeps until a child ends, or at most so long. Fails once the run is to stop. */
bool supervisor_pause(struct supervisor *supervisor, uint64_t most_ns, struct error *err);
/* From now on supervisor_pause does not fail, so that the cleaning up is finished. */
void supervisor_wind_up(struct supervisor *supervisor);
