/* --dry-run: the commands of each step, as they would be run. */
#pragma once

#include "harness/experiment.h"

/* `directory` is as typed, or NULL. */
bool dry_run_print(const struct experiment *experiment, const char *directory, struct error *err);
