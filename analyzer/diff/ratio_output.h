/* How the change in a time, and its interval, are spelled in sentences, tables and JSON. */
#pragma once

#include "analyzer/query/statistics.h"
#include "model/base/text.h"

#include <jansson.h>

/* "+3.1%", or "new" for INFINITY and "n/a" for NAN. The result lives to the end of the statement.
 */
struct number_text change_text(double percent, int decimals);
/* The decimals that the width of its interval calls for. */
int ratio_decimals(const struct ratio_estimate *ratio);
/* Appends "+2.9% to +3.3%", or "n/a". */
void ratio_add_interval(const struct ratio_estimate *ratio, struct text *text);
/* {"before", "after", "change", "low", "high", "significant"}, or null if the change is NAN. */
json_t *ratio_json(const struct ratio_estimate *ratio);
