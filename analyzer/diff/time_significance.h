/* Each function's time in each run, and which changes in it are more than noise. */
#pragma once

#include "analyzer/diff/shift.h"
#include "analyzer/diff/significance.h"
#include "analyzer/diff/time_basis.h"

struct time_test {
    struct time_shift shift;  /* with no p-value yet */
    struct evidence evidence; /* all zeros if there is nothing to test */
};

/* Takes an aggregate for each run. Gives a test for each of their keys, for the caller to free. */
struct time_test *time_tests_make(const struct time_basis *basis, const struct aggregate *runs);
/* What a change must pass for the false discovery rate among these tests to be 5%. */
struct thresholds time_thresholds(const struct evidence *tests, size_t count);
struct time_shift time_test_judge(const struct time_test *test, bool comparable,
                                  const struct thresholds *thresholds);
