/* The timings that `doctor --clock` prints. */
#pragma once

#include "analyzer/output/json.h"
#include "analyzer/output/table.h"
#include "model/clock_timings.h"

/* In any format but JSON. */
void clock_timings_write(const struct clock_timings *timings, enum format format, FILE *stream);
/* The array of "clock". */
json_t *clock_timings_json(const struct clock_timings *timings);
