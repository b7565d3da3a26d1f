/* The event to sample, from its name. */
#pragma once

#include "model/base/error.h"
#include "model/event.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct sampled_event {
    struct event type;
    struct perf_event_attr attr; /* what to count, and in which modes */
};

struct sampled_event event_cycles(void);
struct sampled_event event_cpu_clock(void);
struct sampled_event event_context_switches(void);
/* Any name that libpfm4 knows. The event borrows it. The error offers near names. */
bool event_from_name(struct sampled_event *event, const char *name, struct error *err);

/* The kind of event that these attributes count. A raw event's kind comes from its name. */
enum event_kind event_kind_of_attr(const struct perf_event_attr *attr, const char *name);
/* The event's `config` on one CPU. A hybrid processor has a PMU for each kind of core, and a
 * generic event counts only on the first unless its config names another. */
uint64_t event_config_on(const struct sampled_event *event, int cpu);
