/* The sentences above a diff's table on the sides' whole times: how they changed, whether that is
 * more than noise, and what they are times of. */
#pragma once

#include "analyzer/diff/diff.h"

void time_remarks_write(const struct diff *diff, const struct printout *out);
/* One of them: how much time is in no function's, if that is over 2% of a side's. */
void time_remarks_write_unsampled(const struct comparison *comparison, const struct printout *out);
