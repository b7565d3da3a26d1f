/* Durations and times of day, as people type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such as 90s, 10m, 1h30m or 7d. */
bool duration_parse(const char *text, uint64_t *duration_ns);
/* A duration before `now_ns`; the latest such time of day, as 14:05 or 14:05:30; or a date with or
 * without one. Times are local, and results count from the Unix epoch. */
bool moment_parse(const char *text, uint64_t now_ns, uint64_t *unix_ns);
