/* index.html: one file, without scripts, that needs no network. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

void page_write(const struct results *results, FILE *stream);
