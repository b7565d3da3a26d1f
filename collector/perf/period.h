/* How many events lie between two samples. */
#pragma once

#include "collector/perf/event.h"

/* The nanoseconds between samples for about `frequency` a second: at most 2% more than was asked,
 * so that the samples drift across work that repeats at that rate, or on a beat of milliseconds. */
uint64_t period_off_beat_ns(uint32_t frequency);

/* Gives a clock, or cycles, a fixed period in place of the attr's frequency, so that every sample
 * stands for as much as every other. Other events come at rates that cannot be foreseen, and keep
 * their frequency. The event must open on `cpu`. */
void period_fix(struct sampled_event *event, int cpu);
