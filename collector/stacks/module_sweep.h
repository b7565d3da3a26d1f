/* Finds the modules that no process maps any more. */
#pragma once

#include "collector/stacks/process.h"

/* Unmaps the processes that have exited, and lets the module set go of the roots that no process is
 * in. Returns, by module id, whether each module is still in use. The caller frees it. */
bool *module_sweep_mark(struct process_table *table, uint64_t now_ns);
/* Marks a module as used, with those that it refers to. */
void module_sweep_keep(const struct module *module, bool *used);
