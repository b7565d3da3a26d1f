/* What the host's counters say of the work that softirqs had: packets and interrupts. */
#pragma once

#include "analyzer/softirq/breakdown.h"
#include "model/profile.h"

/* Adds to the explanations. */
void softirq_traffic_explain(struct softirq_breakdown *breakdown, const struct profile *profile);
