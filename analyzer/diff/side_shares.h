/* Each function's share on one side of a comparison, and how much it varies there. */
#pragma once

#include "analyzer/diff/shift.h"
#include "analyzer/query/aggregate.h"

struct measurement {
    uint64_t samples;
    double proportion;
    double trials;   /* the unweighted samples that would give the proportion as precisely */
    double variance; /* of the proportion, as seen between the side's pieces */
};

struct measured_side {
    enum noise_source noise;
    size_t pieces;
    uint64_t samples;
    double trials; /* the same for the whole side, if all samples weighed alike */
    struct measurement *functions;
};

/* Takes an aggregate for each of the side's runs, and releases them. Free `functions` when done. */
struct measured_side measure_side(struct aggregate *runs, size_t count);
