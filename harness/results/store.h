/* results.json: both the output for programs and what --resume starts from. */
#pragma once

#include "harness/results/results.h"

#include <stdio.h>

enum {
    RESULTS_VERSION = 1
};

void store_write(const struct results *results, FILE *stream);
/* Takes what was measured. What follows from that is worked out afresh. */
struct results *store_read(const char *path, struct error *err);
