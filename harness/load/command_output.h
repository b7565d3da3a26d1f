/* The figures of a load that is a command, from what it printed. */
#pragma once

#include "harness/load/report.h"
#include "model/base/error.h"

struct load_timing {
    double planned_seconds; /* that the command was given as {duration} */
    double clock_seconds;   /* that it took */
};

/* `pattern` is the plan's load_requests, or NULL for output like wrk's. Fails if there are no
 * figures. Figures that contradict the clock leave the reason in the report's `fault`. */
bool command_output_read(struct load_report *report, const char *output, const char *pattern,
                         struct load_timing timing, struct error *err);
/* Refuses a load_requests that is no regular expression, or has no group. */
bool command_output_check_pattern(const char *pattern, struct error *err);
