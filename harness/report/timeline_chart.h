/* The chart of index.html that shows how the CPUs spent each second of each step's profile. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

/* Writes a whole section, or nothing if no step has a timeline. */
void timeline_chart_write(const struct results *results, FILE *stream);
