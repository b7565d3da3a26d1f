/* A plan as it acts on this machine: for each step, the settings that are in force. */
#pragma once

#include "harness/plan/step.h"
#include "model/cpu_list.h"

enum method {
    METHOD_RUNS,    /* one server at a time, loaded for the whole duration */
    METHOD_WINDOWS, /* all servers at once, loaded in turn for a few milliseconds */
};

struct ladder {
    const struct plan *plan;
    bool on_host;
    bool may_change_host; /* by --apply-to-host */
    enum method method;
    bool keeps_wrk; /* a step without a load or a rate gets wrk, and not our generator */
    long duration;
    long warmup;
    long repeats;
    long timeout;
    struct cpu_list server_cpus;
    struct cpu_list load_cpus;
    ARRAY(char *) symbols;
    struct omissions lacking; /* what the preflight found that this machine lacks */
    ARRAY(struct plan_step) steps;
};

void ladder_free(struct ladder *ladder);
/* Works out what is in force in each step. Call it again after `lacking` has grown. */
void ladder_resolve(struct ladder *ladder);
/* A key of [experiment], or its default; NULL if it has neither. */
const char *ladder_value(const struct ladder *ladder, const char *key);
/* Also sets the timing, whose defaults depend on the method. */
void ladder_set_method(struct ladder *ladder, enum method method);
const char *method_name(enum method method);
bool ladder_shares_cpus(const struct ladder *ladder);
/* Whether the setting acts by changing the host, and in no other way. */
bool ladder_applies_to_host(const struct ladder *ladder, const struct setting *setting);
bool ladder_changes_host(const struct ladder *ladder);
bool step_uses_our_server(const struct ladder *ladder, const struct plan_step *step);
/* Otherwise its load is a command: its own, or wrk. */
bool step_uses_our_load(const struct ladder *ladder, const struct plan_step *step);
