/* What an experiment found, in words. It claims only changes whose verdict is better or worse. */
#pragma once

#include "harness/results/results.h"

/* One sentence or two. Release them. */
struct sentences conclusion_of(const struct results *results);
