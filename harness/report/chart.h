/* The charts of index.html that have a row for each step. Their text is HTML and their marks are
 * placed in percent, so they fit any width with no change in the size of the type. */
#pragma once

#include "harness/report/change.h"

#include <stdio.h>

/* Each step's change with its interval, around zero. Writes nothing if no step has a change. */
void chart_write_changes(const struct results *results, const struct measure *measure,
                         baseline_of *baseline, FILE *stream);
/* A bar for each step's median, with its interval and a dot for each run. Writes nothing if no step
 * has the figure. */
void chart_write_medians(const struct results *results, const struct measure *measure,
                         FILE *stream);
/* Writes a marked_change, with its mark in a box of one width so that the digits line up. */
void chart_write_marked_change(const char *text, FILE *stream);
