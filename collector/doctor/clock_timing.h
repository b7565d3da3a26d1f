/* Times each way of reading the clock: through the C library, which tries the vDSO, and as a raw
 * system call. */
#pragma once

#include "model/clock_timings.h"

/* Takes some tens of milliseconds. */
void clock_time_calls(struct clock_timings *timings);
