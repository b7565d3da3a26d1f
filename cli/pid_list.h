/* Pids as people type them, and as pgrep prints them. */
#pragma once

#include "collector/host/procfs.h"
#include "model/base/error.h"

#define PID_SEPARATORS ", \t\r\n"

/* Appends those of `typed` that are not in the list yet. */
bool pid_list_add(struct id_list *pids, const char *typed, struct error *err);
