/* What a reader must know before trusting the table. */
#pragma once

#include "harness/results/results.h"

/* Release the result. */
struct sentences warnings_of(const struct results *results);
