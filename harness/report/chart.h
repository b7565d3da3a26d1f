/* A bar for each step's median, with its interval and a dot for each run, as SVG for index.html. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

void chart_write(const struct results *results, enum figure figure, const char *title,
                 FILE *stream);
