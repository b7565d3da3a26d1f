/* A plan as it acts on this machine: for each step, the settings that are in force. */
#pragma once

#include "harness/plan/plan.h"
#include "model/cpu_list.h"

/* In the description of an omission, a command follows this. */
#define BY_HAND " By hand: "

/* A knob that cannot act here. */
struct omission {
    const struct setting *setting;
    char *reason;
};

struct omissions {
    ARRAY(struct omission) list;
};

struct plan_step {
    const char *name;
    int line;
    /* Its own and those before it, oldest first. Only a key that adds is there more than once. */
    ARRAY(const struct setting *) settings;
    struct omissions omitted;
    bool skipped; /* all that it sets is omitted */
    /* A later step's change that was made by hand, and that a run of this one would now include. */
    const struct setting *overtaken_by;
};

struct ladder {
    const struct plan *plan;
    bool on_host;
    long duration;
    long warmup;
    long repeats;
    long timeout;
    struct cpu_list server_cpus;
    struct cpu_list load_cpus;
    ARRAY(char *) symbols;
    struct omissions lacking; /* what a trial found that this machine lacks */
    ARRAY(struct plan_step) steps;
};

/* Checks the settings against each other and the CPUs that we may use. The plan outlives it. */
struct ladder *ladder_new(const struct plan *plan, const struct cpu_list *allowed,
                          struct error *err);
void ladder_free(struct ladder *ladder);
/* Works out the steps again, after `lacking` has grown. */
void ladder_resolve(struct ladder *ladder);
/* A key of [experiment], or its default; NULL if it has neither. */
const char *ladder_value(const struct ladder *ladder, const char *key);
bool ladder_shares_cpus(const struct ladder *ladder);

void step_release(struct plan_step *step);
/* The value in force, or the default; NULL if there is neither. An empty value is none. */
const char *step_value(const struct plan_step *step, const char *key);
bool step_has(const struct plan_step *step, const char *key, const char *value);
/* Whether the plan finds the server by pid_command or cgroup. */
bool step_finds_server(const struct plan_step *step);
bool step_uses_our_server(const struct ladder *ladder, const struct plan_step *step);

void omissions_add(struct omissions *omissions, const struct setting *setting, const char *reason);
void omissions_release(struct omissions *omissions);
/* Appends the setting, why it is left out, and the command for doing it by hand. */
void omission_describe(const struct omission *omission, struct text *text);
