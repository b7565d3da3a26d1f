/* Keeps up with a target that changes: late threads, privileged execs, restarts and new Pythons. */
#pragma once

#include "collector/recorder/state.h"

/* Reads names and mappings now, in case the processes are gone by their first sample. A thread
 * that is asleep may never give a sample, so its wait starts here. */
void follow_add_threads(struct recorder *recorder, const struct id_list *pids);
/* Returns true if the open events must be replaced. */
bool follow_equip_for_python(struct recorder *recorder);
void follow_catch_up(struct recorder *recorder);
