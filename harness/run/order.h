/* What a supervisor is asked to do, and what it reports. */
#pragma once

#include "harness/host/journal.h"
#include "harness/results/schedule.h"

struct run_order {
    const struct ladder *ladder;
    const struct turn *turn;
    const char *directory;     /* absolute */
    unsigned seed;             /* the same for all the turns of a sitting */
    bool is_crowded;           /* other programs use the server's CPUs */
    bool softirqs_count_apart; /* this kernel leaves softirq time out of a process's CPU time */
    const struct journal *journal;
};

/* There is one for each of the turn's participants. */
struct run_outcome {
    struct run run;
    bool is_at_fault;           /* with windows, for the failure that ended the turn */
    struct error cleanup_error; /* of `stop` or `teardown`; its cause is empty if there was none */
};
