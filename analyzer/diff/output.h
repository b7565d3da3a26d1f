/* A diff's whole answer: the hosts' differences, the warnings, the table or JSON of changes, and
 * what its verdicts rest on. */
#pragma once

#include "analyzer/diff/diff.h"

#include <jansson.h>

/* In any format. The diff must have been compared. */
void diff_write(const struct diff *diff, const struct printout *out);
/* The object that diff_write prints as JSON, for a caller that has keys to add. A new reference. */
json_t *diff_json(const struct diff *diff);
