/* The changes that the user asks about by name, group or expression. */
#pragma once

#include "analyzer/diff/comparison.h"

/* Adds the change of a name, a group or an expression, judged as strictly as the functions were.
 * The query's text must outlive the comparison. Fails as selection_make does. */
bool comparison_ask(struct comparison *comparison, struct query query, struct error *err);
/* The same change, but not added. Free its `matched.names.items` when done. */
bool comparison_judge(const struct comparison *comparison, struct query query,
                      struct change *judged, struct error *err);
