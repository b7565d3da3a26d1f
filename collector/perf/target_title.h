/* Names a target for people: "server (pids 811, 812)". */
#pragma once

#include "collector/perf/target.h"

void target_write_title(struct target *target);
