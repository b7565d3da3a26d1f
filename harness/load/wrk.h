/* What wrk prints. wrk2 and other forks that keep its wording are read too. */
#pragma once

#include "harness/load/report.h"
#include "model/base/error.h"

/* Lua that makes wrk print the percentile that --latency lacks. It costs nothing per request. */
extern const char wrk_script[];

/* Fails unless there is exactly one report. */
bool wrk_parse(struct load_report *report, const char *output, struct error *err);
