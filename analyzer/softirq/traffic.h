/* What the host's counters say of the work that softirqs had: packets and interrupts. */
#pragma once

#include "analyzer/softirq/measure.h"

/* Adds to the explanations. */
void softirq_traffic_explain(struct softirq_time *time, const struct profile *profile);
