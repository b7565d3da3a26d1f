/* What `report --softirq` prints. */
#pragma once

#include "analyzer/output/json.h"
#include "analyzer/output/table.h"
#include "model/profile.h"

/* In any format but JSON: a table for each profile, under its file's name; in CSV, one for all. */
void softirq_report_write(struct profile *const *profiles, const char *const *files, size_t count,
                          enum format format, FILE *stream);
/* The value of "softirq" in one of a report's "profiles". */
json_t *softirq_report_json(const struct profile *profile);
