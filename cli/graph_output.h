/* The -o of diff and compare: a differential flame graph. */
#pragma once

#include "analyzer/diff/diff.h"

/* Whether the name is that of an SVG, and the file can be written. */
bool graph_output_check(const char *path, struct error *err);
/* Saves the graph, and says so. */
bool graph_output_draw(const struct diff *diff, const char *path, struct error *err);
