/* Names the hidden costs of a host or a profile, and says what to do about each. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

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
    const char *id;
    enum check_subject subject;
    enum check_status status;
    char *found;
    char *cost;
    char *remedy;
    char *command; /* a line for each */
    char *risk;
    const char *source;         /* where the cost's figures come from, as a sentence */
    const char *with_privilege; /* what more root would see; lives as long as the survey */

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

/* Appends the checks of those subjects, judging the facts of collector/doctor/inspect.h. */
void doctor_check_host(struct check_list *list, const struct profile *inspection,
                       unsigned subjects);
/* Appends a check for each cause that samples can show, the largest first. `file` is for the
 * remedies' commands, and may be NULL. */
void doctor_check_profile(struct check_list *list, const struct profile *profile, const char *file);
void check_list_release(struct check_list *list);

const char *check_status_name(enum check_status status);
/* The cost, remedy, command and risk as one text. Free it. */
char *check_advice(const struct check *check) NEVER_NULL;

/* Appends a sentence on the profile's largest hidden cost, if that is over 5%. */
bool doctor_top_finding(const struct profile *profile, struct text *line);
