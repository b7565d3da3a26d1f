/* The commands by which a knob or a sysctl changes the host under --apply-to-host, each with the
 * command that undoes it. They are worked out from the host as it is now. */
#pragma once

#include "harness/plan/ladder.h"

/* Each command is one line. One that fails has changed nothing, and an undo may be run twice. */
struct host_change {
    char *command; /* NULL if it is a side effect of the next change */
    char *undo;
};

struct host_changes {
    ARRAY(struct host_change) list;
};

/* Adds none for a setting that does not apply to the host, or that the host already has. Fails,
 * and says why, if the change could not be undone exactly. */
bool host_changes_add(struct host_changes *changes, const struct ladder *ladder,
                      const struct setting *setting, struct error *err);
void host_changes_release(struct host_changes *changes);
/* Appends the lines that tell the user of every change that the ladder makes. */
void host_changes_describe(const struct ladder *ladder, struct text *text);
