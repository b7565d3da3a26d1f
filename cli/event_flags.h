/* The flags that say which events to record, and how often. */
#pragma once

#include "cli/arguments.h"
#include "collector/perf/record_options.h"

struct event_names {
    ARRAY(char *) names;
};

/* Reads --event, --period and --frequency. The options borrow `names`: release it even after a
 * failure. */
bool event_flags_read(struct record_options *options, struct event_names *names,
                      const struct arguments *arguments, struct error *err);
void event_names_release(struct event_names *names);
