/* How often each event is sampled: at a frequency, or once in a fixed number of occurrences. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/record_options.h"
#include "collector/perf/warnings.h"
#include "model/base/text.h"

/* Every wait is sampled. So is every hit of a tracepoint, unless the options give a period, or give
 * a frequency and no other kind of event. */
bool event_rates_choose(struct event_list *events, const struct record_options *options,
                        struct warnings *warnings, struct error *err);
/* Fails for a period that the kernel would quietly lengthen. */
bool event_rate_set_period(struct sampled_event *event, uint64_t period, struct error *err);

/* Appends the names, each with its rate. */
void event_rates_describe(const struct event_list *events, struct text *text);

/* The samples a second that one CPU's ring should have room for. */
uint64_t event_rates_expected(const struct event_list *events);
/* The samples that may come before the rings are read again, where a clock gives one. */
size_t event_rates_burst(const struct event_list *events);
/* Whether some event is counted, so that its samples may come in bursts, and each one matters. */
bool event_rates_may_burst(const struct event_list *events);
