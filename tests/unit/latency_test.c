#include "harness/load/latency.h"
#include "model/base/memory.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>

enum {
    VALUES = 10000
};

static int compare(const void *one, const void *other)
{
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static void percentiles_are_those_of_the_sorted_values(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    uint64_t *values = memory_new(VALUES, sizeof *values);
    struct latencies *halves = memory_new(2, sizeof *halves);
    for (size_t i = 0; i < VALUES; i++) {
        values[i] = (uint64_t)exp2(40 * erand48(seed));
        latencies_add(&halves[i % 2], values[i]);
    }
    latencies_merge(&halves[0], &halves[1]);
    qsort(values, VALUES, sizeof *values, compare);
    for (size_t rank = 1; rank <= VALUES; rank++) {
        double found = latencies_percentile_ns(halves, 100.0 * (double)rank / VALUES);
        assert_true(fabs(found / (double)values[rank - 1] - 1) < 0.002);
    }
    assert_true(latencies_percentile_ns(halves, 100) == (double)values[VALUES - 1]);
    free(halves);
    free(values);
}

static void no_latencies_have_no_percentile(void **state)
{
    (void)state;
    struct latencies *none = memory_new(1, sizeof *none);
    assert_true(isnan(latencies_percentile_ns(none, 50)));
    free(none);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_those_of_the_sorted_values),
        cmocka_unit_test(no_latencies_have_no_percentile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
