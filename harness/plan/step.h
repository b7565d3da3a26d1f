/* One step of a plan, with the settings that are in force in it. */
#pragma once

#include "harness/plan/knob.h"
#include "harness/plan/plan.h"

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

void step_release(struct plan_step *step);
/* The value in force, or the default; NULL if there is neither. An empty value is none. */
const char *step_value(const struct plan_step *step, const char *key);
/* Of a key that has a default. */
long step_number(const struct plan_step *step, const char *key);
bool step_needs_tls(const struct plan_step *step);
bool step_has(const struct plan_step *step, const char *key, const char *value);
/* Whether the plan finds the server by pid_command or cgroup. */
bool step_finds_server(const struct plan_step *step);
/* The value of the knob in force whose row has this action, or NULL. */
const char *step_action(const struct plan_step *step, enum knob_action action);

void omissions_add(struct omissions *omissions, const struct setting *setting, const char *reason);
void omissions_release(struct omissions *omissions);
/* Appends the setting, why it is left out, and the command for doing it by hand. */
void omission_describe(const struct omission *omission, struct text *text);
