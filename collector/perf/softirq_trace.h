/* Times every run of every softirq, from the irq:softirq_entry and softirq_exit tracepoints. */
#pragma once

#include "model/cpu_list.h"
#include "model/host_facts.h"

/* Bucket 0 is under 1 µs, bucket N begins at 2^(N-1) µs, and the last has no end. */
enum {
    RUN_TIME_BUCKETS = 22
};

struct softirq_runs {
    uint64_t count;
    uint64_t total_ns;
    uint64_t longest_ns;
    uint64_t histogram[RUN_TIME_BUCKETS];
};

/* One CPU's runs. All zeros has seen none. */
struct softirq_timer {
    int cpu;
    struct softirq_runs vectors[SOFTIRQ_VECTORS];
    bool running; /* softirqs do not nest */
    uint32_t vector;
    uint64_t entered_ns;
};

void softirq_timer_enter(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns);
/* Counts a run, if it was seen to begin. */
void softirq_timer_exit(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns);

struct softirq_times {
    ARRAY(struct softirq_timer) cpus;
    uint64_t duration_ns;
    uint64_t lost; /* entries and exits that did not fit in the ring */
};

struct softirq_trace;

/* An empty list is every CPU that is online. */
struct softirq_trace *softirq_trace_start(const struct cpu_list *cpus, struct error *err);
/* Takes what the kernel has written, after waiting at most so long, or until a signal. */
void softirq_trace_wait(struct softirq_trace *trace, int milliseconds);
/* Frees the trace. The caller frees `cpus.items` of the result. */
struct softirq_times softirq_trace_finish(struct softirq_trace *trace);
