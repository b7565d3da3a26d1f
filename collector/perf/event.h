/* The events to sample. */
#pragma once

#include "model/event.h"
#include "model/row_table.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct sampled_event {
    struct event type;
    struct perf_event_attr attr; /* what to count, and in which modes */
    bool most_precise;           /* :P, which lowers `precise_ip` until the event opens */
    struct uprobe *uprobe;       /* its definition, or NULL */
};

/* Their samples have one layout and share the rings. The first event also reports mappings, threads
 * and switches. An event's number here is its column in the profile. */
struct event_list {
    struct sampled_event items[EVENT_LIMIT];
    size_t count;
};

/* What the kernel has counted of one event, sampled or not. */
struct event_total {
    uint64_t count;
    uint64_t running_ns;
};

struct sampled_event event_cycles(void);
struct sampled_event event_cpu_clock(void);
struct sampled_event event_context_switches(void);
/* It borrows the name. */
struct event event_describe_attr(const struct perf_event_attr *attr, const char *name);

/* The kind of event that these attributes count. A raw event's kind comes from its name. */
enum event_kind event_kind_of_attr(const struct perf_event_attr *attr, const char *name);
/* Whether some event counts in the kernel. */
bool event_list_in_kernel(const struct event_list *events);
/* Whether it takes one of the processor's counters, of which there may be too few. */
bool event_needs_counter(const struct sampled_event *event);
/* Whether a sample stands for a fixed number of occurrences, which come at any rate. */
bool event_is_counted(const struct sampled_event *event);
