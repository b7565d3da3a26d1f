/* Files that people give by mistake, and formats that we do not read. Each is refused by name, with
 * a remedy. */
#pragma once

#include "model/base/error.h"
#include "model/base/span.h"

#define SPEEDSCOPE_REMEDY "Open it in speedscope, and give the file that it exports."
#define OTLP_REMEDY "Have the collector or the store that took it export pprof."

/* Whether it is one of those that a reader would misread, and so must be looked for first. */
bool lookalike_misleads(struct span head);
/* If the file that starts so is one, sets the error and returns true. */
bool lookalike_explain(struct span head, struct error *err);
