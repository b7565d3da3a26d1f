/* Says why sampling and /proc/stat disagree about softirq time, where they do. */
#pragma once

#include "analyzer/softirq/measure.h"

/* Adds to the explanations, given the lines; those of traffic.h too. */
void softirq_gap_explain(struct softirq_time *time, const struct profile *profile);
