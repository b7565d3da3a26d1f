/* Sets each event's samples against the kernel's own count of it, and says what they leave out. */
#pragma once

#include "collector/coverage/coverage.h"
#include "model/profile.h"

/* Gives the profile its events, each with the notes that it needs. Events that took turns on the
 * processor's counters are scaled to the same running time. If the first event has no samples, the
 * first that has some takes its place. */
void event_counts_describe(const struct event_list *events, const struct time_account *account,
                           struct profile *profile);
