/* What changed between two sets of profiles, and which of the changes are more than noise. */
#pragma once

#include "analyzer/selection.h"

/* One run, or repeats of it. */
struct compare_side {
    const struct profile *const *profiles;
    size_t count;
};

/* Where a side's variance came from. */
enum noise_source {
    NOISE_ASSUMED, /* samples were taken to be independent */
    NOISE_SLICES,  /* the stretches of time within its one profile */
    NOISE_REPEATS,
};

struct compared_side {
    uint64_t samples;
    enum noise_source noise;
    size_t pieces;      /* how many stretches or repeats */
    double cpu_time_ns; /* the mean of a run; 0 if any run does not know */
};

/* Shares are percentages; with repeats, the mean of the runs' shares. */
struct shift {
    double before;
    double after;
    double p_value; /* before allowing for the number of symbols */
    double margin;  /* about the least change, in points, that would be significant; or INFINITY */
    bool significant; /* at a false discovery rate of 5% over all symbols */
};

/* A function, with its clones and aliases. */
struct change {
    const char *name;
    bool kernel;
    struct name_list matched;
    uint64_t samples_before;
    uint64_t samples_after;
    struct shift total;
    struct shift self;
    const char *unavailable; /* why one side cannot show it; then it is never significant */
};

struct comparison {
    struct compared_side before;
    struct compared_side after;
    /* Significant growth, significant shrinking, then the rest; the largest first in each. */
    ARRAY(struct change) changes;
    ARRAY(char *) warnings; /* sentences on why the two may not be comparable */
    struct comparison_index *index;
};

/* Each side has at least one profile. The profiles must outlive the result. */
struct comparison *compare_profiles(struct compare_side before, struct compare_side after);
void comparison_free(struct comparison *comparison);

/* The change of a frame of either side, under any of its aliases and clones. Frames of one
 * function give one pointer. NULL for a name that was not compared. */
const struct change *comparison_find(const struct comparison *comparison, const char *name,
                                     bool kernel);
