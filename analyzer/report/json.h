/* A report as JSON. Results are new references. */
#pragma once

#include "analyzer/report/report.h"

#include <jansson.h>

json_t *report_json(const struct report *report, const char *const *files);
/* All that a report says of a profile but its rows: the totals, and how far to trust them. */
json_t *profile_json(const struct profile *profile, const char *file);
