/* The event to sample, from its name. */
#pragma once

#include "model/base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct event {
    char name[128];
    const char *unit;            /* of its periods; a literal */
    struct perf_event_attr attr; /* what to count, and in which modes */
};

struct event event_cycles(void);
struct event event_cpu_clock(void);
struct event event_context_switches(void);
/* Any name that libpfm4 knows. The error offers near names. */
bool event_from_name(struct event *event, const char *name, struct error *err);

bool event_is_clock(const struct event *event);
/* The event's `config` on one CPU. A hybrid processor has a PMU for each kind of core, and a
 * generic event counts on the first alone unless it is told. */
uint64_t event_config_on(const struct event *event, int cpu);
