/* A report as JSON. The result is a new reference. */
#pragma once

#include "analyzer/report/report.h"

#include <jansson.h>

json_t *report_json(const struct report *report, const char *const *files);
