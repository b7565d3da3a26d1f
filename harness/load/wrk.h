/* What wrk prints. wrk2 and other forks that keep its wording are read too. */
#pragma once

#include "model/base/error.h"

enum percentile {
    P50,
    P90,
    P99,
    P99_99,
    PERCENTILES
};

/* What the output does not tell is NAN. */
struct wrk_report {
    double requests_per_second;
    double requests;
    double latency_us[PERCENTILES];
    double errors; /* of connecting, reading and writing, and timeouts */
    double non_2xx;
};

/* Lua that makes wrk print the percentile that --latency lacks. It costs nothing per request. */
extern const char wrk_script[];

/* Fails unless there is exactly one report. */
bool wrk_parse(struct wrk_report *report, const char *output, struct error *err);
