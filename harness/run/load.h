/* Loads a server that is ready, and measures or profiles it meanwhile. */
#pragma once

#include "harness/results/results.h"
#include "harness/run/order.h"
#include "harness/run/subject.h"

bool load_warm_up(struct subject *subject, const struct ladder *ladder, struct error *err);
/* The subject's processes have been found. */
bool load_measure(struct subject *subject, const struct run_order *order, struct run *run,
                  struct error *err);
