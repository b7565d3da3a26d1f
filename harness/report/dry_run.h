/* --dry-run: the commands of each step, as they would be run. */
#pragma once

#include "harness/results/schedule.h"

#include <stdio.h>

/* `directory` is as typed, or NULL. */
bool dry_run_write(const struct ladder *ladder, const struct results *results,
                   const struct schedule *schedule, const char *directory, FILE *stream,
                   struct error *err);
