/* Names a target for people: "server (pids 811, 812)". */
#pragma once

#include "collector/perf/target.h"
#include "model/base/text.h"

/* The target is attached, and `title` is empty. */
void target_title(const struct target *target, struct text *title);
