/* What changed between two sets of profiles, and which of the changes are more than noise. */
#pragma once

#include "analyzer/diff/sides.h"
#include "analyzer/diff/warnings.h"
#include "analyzer/query/selection.h"

/* One run, or repeats of it. */
struct compare_side {
    const struct profile *const *profiles;
    size_t count;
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
    struct time_shift time;
    struct time_shift self_time;
    const char *unavailable; /* why one side cannot show it; then it is never significant */
    bool is_wrapper;         /* it has no self time, and is the only caller of its only callee */
    uint32_t function;       /* its number in the function index; NO_KEY in `asked` */
};

enum change_outcome {
    OUTCOME_GREW,
    OUTCOME_SHRANK,
    OUTCOME_NOISE,
    OUTCOME_UNAVAILABLE,
};

enum change_outcome change_outcome(const struct change *change);
/* The total share, or NAN on the side that cannot show it. */
double change_before(const struct change *change);
double change_after(const struct change *change);

struct comparison {
    struct compared_side before;
    struct compared_side after;
    struct time_basis times;
    /* By outcome, and then the largest first. */
    ARRAY(struct change) changes;
    ARRAY(struct change) asked; /* by comparison_ask, in order */
    struct warnings warnings;   /* on why the two may not be comparable */
    struct comparison_index *index;
};

/* Each side has at least one profile. The profiles must outlive the result. */
struct comparison *compare_runs(struct compare_side before, struct compare_side after,
                                const struct run_design *design);
/* The same, of independent runs whose requests are not known. */
struct comparison *compare_profiles(struct compare_side before, struct compare_side after);
void comparison_free(struct comparison *comparison);

/* The change of a frame of either side, under any of its aliases and clones. Frames of one
 * function give one pointer. NULL for a name that was not compared. */
const struct change *comparison_find(const struct comparison *comparison, const char *name,
                                     bool kernel);
