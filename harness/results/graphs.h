/* What the steps' saved graphs yield: the symbols' shares, the CPU timelines, and each diff against
 * the step before. Graphs and diffs are drawn with a link back to index.html. */
#pragma once

#include "harness/results/results.h"

/* Does only what is not done yet. A graph that cannot be read is forgotten, to be recorded again.
 */
bool graphs_refresh(struct results *results, const char *directory, struct error *err);
