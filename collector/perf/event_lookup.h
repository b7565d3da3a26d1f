/* Turns the name that a user gives an event into its attributes. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/record_options.h"

/* Lists the events that the options name, or else the default. A name is one that libpfm4 or sysfs
 * knows, rHEX, PMU/TERMS/ or SUBSYSTEM:TRACEPOINT, each with perf's modifiers; or it is
 * uprobe:FILE:FUNCTION. An error offers near names. Release the list even after a failure. */
bool event_list_choose(struct event_list *events, const struct record_options *options,
                       struct error *err);
/* Removes its uprobes. Close their events first. */
void event_list_release(struct event_list *events);
