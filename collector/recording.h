/* One interval's counts, cut from a recorder. Naming turns them into a profile, with the notes that
 * are needed to judge it. */
#pragma once

#include "collector/coverage/coverage.h"
#include "collector/host/services.h"
#include "collector/perf/target.h"
#include "collector/stacks/stack_builder.h"
#include "collector/waits/wait_account.h"

/* The parts of the recorder that naming reads. They are borrowed, so free the recording first. */
struct recording_source {
    const struct event_list *events;
    const struct sampled_event *event; /* the first of them */
    const struct target *target;
    const struct cpu_rings *cpu_rings;
    const struct warnings *warnings;
    const struct stack_builder *builder;
};

struct recording {
    struct recording_source source;
    struct tally tally;
    struct origin origin;
    struct time_account account;
    struct coverage coverage;
    struct wait_account waits;
    struct survivors survivors;
    struct facts facts;
    struct services services; /* if they were asked for */
};

/* Whether the target and its descendants used next to no CPU time. */
bool recording_was_idle(const struct recording *recording);
/* Fails if there are no samples, and says why. */
struct profile *recording_name(const struct recording *recording, struct error *err);
void recording_free(struct recording *recording);
