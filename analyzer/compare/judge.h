/* Decides which changes are significant. */
#pragma once

#include "analyzer/compare/measure.h"

/* A shift for each of `count` functions; the caller frees them. Those that are not `comparable`
 * are never significant. */
struct shift *judge_shifts(const struct measured_side *before, const struct measured_side *after,
                           const bool *comparable, size_t count);
