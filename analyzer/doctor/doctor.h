/* Names the hidden costs of a host or a profile, and says what to do about each. */
#pragma once

#include "analyzer/doctor/check.h"
#include "model/base/text.h"
#include "model/profile.h"

/* Appends the checks of those subjects, which are or-ed values of enum check_subject. */
void doctor_check_host(struct check_list *list, const struct doctor_facts *facts,
                       unsigned subjects);
/* Appends a check for each cause that samples can show, the largest first. `file` is for the
 * remedies' commands, and may be NULL. */
void doctor_check_profile(struct check_list *list, const struct profile *profile, const char *file);

/* Appends a sentence on the profile's largest hidden cost, if that is over 5%. */
bool doctor_top_finding(const struct profile *profile, struct text *line);
