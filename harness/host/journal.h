/* Changes the host, and puts it back. Before each change, its undo is added to a file in /run, so
 * that the supervisor, its parent or the next experiment can run it, whichever is left. /run does
 * not outlast a reboot, and nor do the changes. */
#pragma once

#include "harness/plan/ladder.h"

struct journal {
    int file; /* locked while any process of the experiment has it open */
};

#define JOURNAL_CLOSED ((struct journal){-1})

static inline bool journal_is_open(const struct journal *journal)
{
    return journal->file >= 0;
}

/* Undoes what an experiment that was killed left behind, and says so through `tell`. */
bool journal_recover(void (*tell)(const char *lines), struct error *err);

/* Fails if another experiment is changing the host. */
bool journal_open(struct journal *journal, struct error *err);
void journal_close(struct journal *journal);

/* Does nothing for a setting that does not apply to the host. */
bool journal_apply(const struct journal *journal, const struct ladder *ladder,
                   const struct setting *setting, struct error *err);
/* Undoes every change, the latest first. An undo that fails stays in the journal. */
bool journal_restore(const struct journal *journal, struct error *err);
