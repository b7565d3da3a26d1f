/* What changed between two sets of profiles, and which of the changes are more than noise. */
#pragma once

#include "analyzer/query/selection.h"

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
    size_t pieces; /* how many stretches or repeats */
    /* The mean of a run; 0 if any run does not know. Off-CPU, these are the time blocked. */
    double cpu_time_ns;
    double whole_time_ns; /* what a share of 100% stands for: idle time too, where it was sampled */
    const char *time_unknown; /* why they are 0, or NULL */
    bool user_only;           /* they leave out the kernel's time */
    double busy_percent;      /* of the samples, where idle CPUs were sampled; otherwise NAN */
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
    bool echo;               /* it merely repeats the change of its only callee */
    uint32_t function;       /* a small number that no other change has */
};

enum standing {
    STANDING_GREW,
    STANDING_SHRANK,
    STANDING_NOISE,
    STANDING_UNAVAILABLE,
};

enum standing change_standing(const struct change *change);
/* The total share, or NAN on the side that cannot show it. */
double change_before(const struct change *change);
double change_after(const struct change *change);

struct comparison {
    struct compared_side before;
    struct compared_side after;
    /* By standing, and then the largest first. */
    ARRAY(struct change) changes;
    ARRAY(struct change) asked; /* by comparison_ask, in order */
    ARRAY(char *) warnings;     /* sentences on why the two may not be comparable */
    struct comparison_index *index;
};

/* Each side has at least one profile. The profiles must outlive the result. */
struct comparison *compare_profiles(struct compare_side before, struct compare_side after);
void comparison_free(struct comparison *comparison);
/* Adds the change of a name, a group or an expression, judged as strictly as the functions were.
 * The query's text must outlive the comparison. Fails as selection_make does. */
bool comparison_ask(struct comparison *comparison, struct query query, struct error *err);

/* The change of a frame of either side, under any of its aliases and clones. Frames of one
 * function give one pointer. NULL for a name that was not compared. */
const struct change *comparison_find(const struct comparison *comparison, const char *name,
                                     bool kernel);
