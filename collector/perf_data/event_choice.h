/* Which of a recording's events count. */
#pragma once

#include "collector/perf_data/header.h"
#include "model/profile.h"

/* "cpu_core/cycles/u" as "cycles:u": one event on the two PMUs of a hybrid CPU has one name. */
struct event_title {
    char text[HEADER_TEXT_SIZE];
};

/* The event that `wanted` names, with or without modifiers; for NULL, the first. Events that are
 * known to have samples come before the others. */
bool event_choose(const struct perf_header *header, const char *wanted, struct event_title *chosen,
                  struct error *err);

/* Whether its samples count. `wanted` may name one PMU of a hybrid CPU. */
bool event_counts(const struct recorded_event *event, const char *wanted,
                  const struct event_title *chosen);

/* Whether its call chains have no user part, as with `--kernel-callchains` and `--call-graph lbr`.
 */
bool event_lacks_user_frames(const struct recorded_event *event);

/* Sets the profile's event, unit and frequency, and notes which events were left out. */
void event_describe(const struct perf_header *header, const struct event_title *chosen,
                    bool by_default, struct profile *profile);
