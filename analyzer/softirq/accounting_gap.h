/* Says why sampling and /proc/stat disagree about softirq time, where they do. */
#pragma once

#include "analyzer/softirq/breakdown.h"
#include "model/profile.h"

/* Adds to the explanations. The lines must be complete. */
void softirq_gap_explain(struct softirq_breakdown *breakdown, const struct profile *profile);
