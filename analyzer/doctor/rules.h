/* The rules of `doctor`, as tables. To add a rule, add a row in rules.c. A new fact or check is
 * also a row in model/doctor_facts.h. */
#pragma once

#include "analyzer/doctor/check.h"
#include "analyzer/doctor/condition.h"
#include "analyzer/doctor/remedies.h"

struct host_rule {
    struct condition when[3]; /* all must hold */
    enum check_status status;
    const char *found;           /* a template: see template.h */
    const struct remedy *remedy; /* or NULL */
};

/* The first rule that holds decides. If none does, the check is unknown, and shows its obstacle. */
struct host_check {
    enum check_id id;
    enum check_subject subject;
    const struct host_rule *rules;
    size_t rule_count;
};

/* One explanation of a group's samples. Of the facts, only CLOCK_SOURCE, QDISC_FIRST and those
 * named INPUT_ are set for its condition and its remedy. */
struct cause {
    struct condition when[2];    /* both must hold */
    const char *what;            /* follows "3% of the samples are in" */
    const struct remedy *remedy; /* NULL if the samples are not the cost that is checked for */
};

/* Warns when a group of functions holds too large a share of a profile. */
struct profile_rule {
    enum check_id id;
    const char *group;          /* of analyzer/query/groups.h */
    double warn_percent;        /* from this share on */
    const struct cause *causes; /* the first that holds decides; the last always holds */
    size_t cause_count;
    const char *parts[2]; /* regular expressions, or NULL: see INPUT_PART and INPUT_OTHER_PART */
};

extern const struct host_check host_checks[];
extern const size_t host_check_count;
extern const struct profile_rule profile_rules[];
extern const size_t profile_rule_count;
