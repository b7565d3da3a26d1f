/* Which of a recording's events count. */
#pragma once

#include "collector/perf_data/header.h"
#include "model/profile.h"

/* "cpu_core/cycles/u" as "cycles:u": one event on the two PMUs of a hybrid CPU has one name. */
struct event_title {
    char text[HEADER_TEXT_SIZE];
};

struct event_title event_title_of(const struct recorded_event *event);

/* The event that `wanted` names, with or without modifiers; for NULL, the first. Events that are
 * known to have samples come before the others. */
bool event_choose(const struct perf_header *header, const char *wanted, struct event_title *chosen,
                  struct error *err);

/* Sets the profile's event, unit and frequency, and notes which events were left out. */
void event_describe(const struct perf_header *header, const struct event_title *chosen,
                    bool by_default, struct profile *profile);
