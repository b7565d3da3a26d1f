/* Turns the weighted stacks of a JSON profile into samples and weights. */
#pragma once

#include "analyzer/read/input/reading.h"

#define NO_TIME (-1.0)

struct amount {
    struct row row;
    double weight;
    double samples; /* 0 where the file does not say */
    double time_ns; /* since the start, or NO_TIME */
};

/* Set `unit`, and leave the rest zero. */
struct amounts {
    const char *unit; /* "samples", "nanoseconds" or "bytes" */
    ARRAY(struct amount) list;
};

/* Fails on a weight that is negative or too large. One of zero is left out. */
bool amounts_add(struct amounts *amounts, struct amount amount, struct error *err);
/* Fills in the profile's rows, its unit and its duration. Frees the list. */
bool amounts_finish(struct amounts *amounts, struct reading *reading, struct error *err);
