/* What the statistics give for one share or time, and where they took its noise from. */
#pragma once

#include <stdbool.h>

/* Where a side's variance came from. */
enum noise_source {
    NOISE_ASSUMED, /* samples were taken to be independent */
    NOISE_SLICES,  /* the stretches of time within its one profile */
    NOISE_REPEATS,
};

/* Shares are percentages; with repeats, the mean of the runs' shares. */
struct shift {
    double before;
    double after;
    double p_value;        /* before allowing for the number of symbols; NAN if not tested */
    double standard_error; /* of the change, in points; INFINITY if not tested */
    double freedom;        /* of the standard error; INFINITY where independence was assumed */
    double margin; /* about the least change, in points, that would be significant; or INFINITY */
    bool significant; /* at a false discovery rate of 5% over all symbols */
};

/* What they give for the time that a share stands for. */
struct time_shift {
    double before_ns; /* in a mean run; NAN if a side does not know its time */
    double after_ns;
    /* In percent, and for each request where those are known. INFINITY from no time before. */
    double change;
    double p_value;   /* before allowing for the number of symbols; NAN if not tested */
    bool significant; /* at a false discovery rate of 5% over all symbols */
};
