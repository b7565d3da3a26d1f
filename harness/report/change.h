/* Which figures an experiment's reports compare, and what a change in one may be taken to mean. */
#pragma once

#include "harness/results/summary.h"
#include "model/base/text.h"

struct measure {
    enum figure figure;
    const char *heading; /* of a column */
    const char *name;    /* in a sentence */
    const char *caption; /* of a chart */
};

enum {
    MEASURES = 3
};

/* The step that each is compared with: results_before or results_first. */
typedef const struct step_result *baseline_of(const struct results *results,
                                              const struct step_result *result);

enum verdict {
    VERDICT_NONE,  /* it could not be tested */
    VERDICT_MOOT,  /* it is of requests a second, and the load may have been the limit */
    VERDICT_NOISE, /* not significant */
    VERDICT_BETTER,
    VERDICT_WORSE,
};

struct change {
    struct gain gain;
    enum verdict verdict;
    bool is_fixed; /* it is of requests a second, which the plan fixes; `gain` is then unknown */
};

/* MEASURES of them, the one to go by first: latency if a step has a fixed rate, and else CPU time.
 */
const struct measure *const *measures_by_weight(const struct results *results);
/* The same, in the order of a table's columns. */
const struct measure *const *measures_by_column(const struct results *results);

/* `before` may be NULL. */
struct change change_between(const struct step_result *before, const struct step_result *after,
                             enum figure figure);
/* "+1.2%", then "*" if it is significant, "?" if it could not be tested, and else a space. */
struct number_text marked_change(const struct change *change);
/* The smallest change that would have been significant, rounded up: "1.2%". */
struct number_text detectable_text(double percent);

size_t steps_that_ran(const struct results *results);
bool measured_by_windows(const struct results *results);
/* "start" with windows, and else "run". */
const char *repeat_noun(const struct results *results);
