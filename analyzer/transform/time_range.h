/* Keeps the part of a profile that lies between two times. */
#pragma once

#include "model/profile.h"

/* Counts from the recording's start. It may be applied to several profiles that follow each other,
 * and then says what it kept of them all. */
struct time_range {
    const char *as_typed;
    uint64_t from_ns;
    uint64_t to_ns;

    uint64_t first_ns, last_ns; /* what the profiles so far cover */
    struct value whole;
    struct value kept;
    bool estimated;      /* a log had thinned out */
    uint64_t widened_ns; /* the longest slice of a profile that has no log */
};

/* "FROM-TO" in seconds, of which one may be left out. `text` must outlive the range. */
bool time_range_parse(struct time_range *range, const char *text, struct error *err);

/* Replaces the profile with its part in the range, which may have no samples. A wait is cut at the
 * range's ends. Where the profile lies wholly outside, it is freed and set to NULL. Fails, changing
 * nothing, if it has no times. */
bool time_range_apply(struct time_range *range, struct profile **profile, struct error *err);

/* Adds a note of what was kept to the result. Fails if that is NULL, or has no samples. */
bool time_range_finish(const struct time_range *range, struct profile *result, struct error *err);
