/* Where and when a profile was recorded. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

struct time_text {
    char text[48];
};

/* Local, as in "2025-03-31 14:05:30 CEST". The result lives to the end of the statement. */
struct time_text time_of_day(uint64_t unix_ns);
/* Appends "Recorded on web7 from 2025-03-31 14:05:30 CEST for 10 s, with region=east", if the
 * profile knows its host. */
void provenance_line(const struct profile *profile, struct text *line);
