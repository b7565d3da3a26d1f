/* What `profile softirqs` prints, in each of the four formats. */
#pragma once

#include "analyzer/output/table.h"
#include "model/softirq_times.h"

void softirq_times_write(const struct softirq_times *times, enum format format, FILE *stream);
/* One line on how many runs were timed and how many events were lost. Free it. */
char *softirq_times_trust(const struct softirq_times *times) NEVER_NULL;
