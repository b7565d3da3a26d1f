/* report.md. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

void markdown_write(const struct results *results, FILE *stream);
