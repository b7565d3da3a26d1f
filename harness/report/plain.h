/* An experiment's results as plain text, for a terminal of 100 columns. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

/* The conclusion and the ladder; once the experiment is complete, also the shares and what was left
 * out. */
void plain_write(const struct results *results, FILE *stream);
