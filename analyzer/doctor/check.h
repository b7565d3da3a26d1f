/* The outcome of one of `doctor`'s checks: its status, what was found, and the remedy. */
#pragma once

#include "analyzer/doctor/remedies.h"
#include "model/base/memory.h"
#include "model/base/text.h"
#include "model/doctor_facts.h"

enum check_status {
    CHECK_OK,
    CHECK_WARN,
    CHECK_UNKNOWN
};

/* What checks are about; they may be or-ed together. */
enum check_subject {
    SUBJECT_HOST = 1,
    SUBJECT_CLOCK = 2, /* two of the host's checks, which can be had alone */
    SUBJECT_PROCESS = 4,
    SUBJECT_PROFILE = 8,
};

/* Texts are never NULL, and are empty where there is nothing to say. */
struct check {
    enum check_id id;
    enum check_subject subject;
    enum check_status status;
    char *found;
    char *cost;
    char *remedy;
    char *command; /* one command a line; an indented line continues the one before */
    char *undo;    /* commands, as above */
    char *risk;
    const char *source; /* where the cost's figures come from, as a sentence */
    char *needs_root;   /* what more root would see */

    /* Of a profile's checks, as `report --symbol GROUP` gives them. */
    const char *group;
    uint64_t samples;
    double share; /* NAN if the profile cannot show it */
    double low;
    double high;
};

/* All zeros is empty. */
struct check_list {
    ARRAY(struct check) checks;
};

/* Fills the facts into the remedy's texts. A NULL remedy leaves the check's texts empty. */
void check_set_remedy(struct check *check, const struct remedy *remedy,
                      const struct doctor_facts *facts);
void check_list_release(struct check_list *list);
const char *check_status_name(enum check_status status);

/* Lists in an empty text what more root would see, each thing once. False if there is nothing. */
bool check_list_needs_root(const struct check_list *list, struct text *text);
/* The last unknown check whose remedy says how to get an answer; NULL if there is none. */
const struct check *check_list_unknown_with_remedy(const struct check_list *list);
