/* Tells the text of `perf script` from other text, a line at a time. */
#pragma once

#include "model/base/span.h"

/* Whether the line is a frame or a sample's first line, and unlikely to be anything else. */
bool perf_script_matches_line(struct span line);
