/* Times every run of every softirq, from the irq:softirq_entry and softirq_exit tracepoints. */
#pragma once

#include "model/cpu_list.h"
#include "model/softirq_times.h"

void softirq_timer_enter(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns);
/* Counts a run, if it was seen to begin. */
void softirq_timer_exit(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns);

struct softirq_trace;

/* An empty list is every CPU that is online. */
struct softirq_trace *softirq_trace_start(const struct cpu_list *cpus, struct error *err);
/* Waits until a ring has filled enough, the time is up or a signal comes, then drains the rings. */
void softirq_trace_wait(struct softirq_trace *trace, int milliseconds);
/* Frees the trace. The caller frees `cpus.items` of the result. */
struct softirq_times softirq_trace_finish(struct softirq_trace *trace);
