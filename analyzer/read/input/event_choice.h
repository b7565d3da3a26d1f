/* Chooses which of an input's events counts: the first, or the one that the user asked for. */
#pragma once

#include "model/base/span.h"
#include "model/profile.h"

struct seen_event {
    uint64_t samples;
    bool counts;
};

/* Start with all zeros but `wanted`. */
struct event_choice {
    const char *wanted; /* or NULL */
    const char *chosen; /* as the input spells it; NULL until one is seen */
    struct string_set names;
    ARRAY(struct seen_event) seen;
};

/* Records samples of the event, and returns whether it is the chosen one. */
bool event_choice_take(struct event_choice *choice, struct span event, uint64_t samples);
/* Adds a note about the events that were left out. Fails if the wanted one never came. */
bool event_choice_finish(const struct event_choice *choice, struct profile *profile,
                         struct error *err);
void event_choice_release(struct event_choice *choice);
