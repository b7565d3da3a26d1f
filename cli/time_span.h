/* --since and --until: a span of the time of day, and the part of a profile within it. */
#pragma once

#include "cli/arguments.h"
#include "model/profile.h"

/* From the Unix epoch. */
struct time_span {
    uint64_t since_ns;
    uint64_t until_ns;
};

#define ALL_TIME ((struct time_span){0, UINT64_MAX})

static inline bool time_span_is_all(struct time_span span)
{
    return span.since_ns == 0 && span.until_ns == UINT64_MAX;
}

/* Each flag that is given again starts another span. */
size_t time_spans_count(const struct arguments *arguments);
/* The span with that number, or the only one, or ALL_TIME. */
bool time_span_parse(const struct arguments *arguments, size_t number, struct time_span *span,
                     struct error *err);
/* Replaces the profile with its part in the span, or with NULL. Fails, freeing it, if it does not
 * tell its time of day. */
bool time_span_apply(struct time_span span, struct profile **profile, struct error *err);
/* Says that nothing is within it. Returns false. */
bool time_span_refuse(struct time_span span, struct error *err);
