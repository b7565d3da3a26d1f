/* Measures a profile's softirq time, for `report --softirq`. */
#pragma once

#include "analyzer/softirq/breakdown.h"
#include "model/profile.h"

/* The profile must outlive the result. */
struct softirq_breakdown softirq_breakdown_measure(const struct profile *profile);
void softirq_breakdown_release(struct softirq_breakdown *breakdown);
