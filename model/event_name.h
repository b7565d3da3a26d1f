/* perf's many spellings of an event: "cycles", "cycles:Pu", "cpu_core/cycles/u". */
#pragma once

#include "model/base/span.h"

struct event_name {
    struct span base;      /* "cycles" for all of the above */
    struct span modifiers; /* "", "Pu" and "u" */
};

struct event_name event_name_parse(struct span spelling);
/* Removes and returns the first name of a list such as "cycles,cpu/event=1,umask=2/". The comma
 * that follows it is left. */
struct span event_name_take(struct span *list);
/* One event on the two PMUs of a hybrid CPU is the same event. */
bool event_name_same(struct event_name one, struct event_name other);
/* Whether the user's --event means this one. It may leave out the PMU and the modifiers. */
bool event_name_matches(const char *wanted, struct span spelling);
