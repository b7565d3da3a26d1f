/* Finds the processes of --name, at the start and as they come. */
#pragma once

#include "collector/perf/target.h"

/* Appends those whose command has that name, as far as the kernel keeps it. Leaves out ours. */
void target_name_list(const char *name, struct id_list *pids);
/* Attaches to those that are new, if it is time to look, and appends them to `found`. */
void target_name_follow(struct target *target, struct id_list *found, struct warnings *warnings);
