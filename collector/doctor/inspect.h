/* Inspects a host, and some of its processes, for `profile doctor`. It only reads. */
#pragma once

#include "collector/doctor/request.h"
#include "model/clock_timings.h"
#include "model/doctor_facts.h"

/* All zeros is empty. */
struct inspection_result {
    struct doctor_facts facts;
    struct clock_timings timings; /* not measured for a saved copy */
    char *warning;                /* a sentence, if the root seems to be the wrong directory */
};

/* Fills an empty result. Fails for a root that is no directory, and for a pid that this machine
 * does not have. */
bool inspect_host(struct inspection_result *result, const struct inspection_request *request,
                  struct error *err);
void inspection_result_release(struct inspection_result *result);
