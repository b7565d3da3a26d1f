/* Saves a diff as a differential flame graph, with each side's repeats added up. */
#pragma once

#include "analyzer/diff/diff.h"

/* An existing file is kept as PATH.old. */
bool diff_graph_save(const struct diff *diff, const char *path, struct error *err);
