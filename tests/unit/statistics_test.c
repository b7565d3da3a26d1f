/* The distributions and tests, against closed forms and the figures of printed tables. */
#include "analyzer/query/statistics.h"
#include "tests/support/unit.h"

#include <math.h>

static void expect_near(double found, double expected, double tolerance)
{
    if (!(fabs(found - expected) <= tolerance * fabs(expected))) {
        fail_msg("%.12g is not %.12g", found, expected);
    }
}

static void students_tails_match_the_closed_forms(void **state)
{
    (void)state;
    for (int step = -8; step < 30; step++) {
        double t = pow(1.5, step);
        double root = sqrt(2 + t * t);
        expect_near(student_p_value(t, 1), M_2_PI * atan(1 / t), 1e-9);
        expect_near(student_p_value(-t, 2), 2 / (root * (root + t)), 1e-9);
    }
    expect_near(student_p_value(0, 5), 1, 1e-12);
    expect_near(student_p_value(3, 1e6), normal_p_value(3), 1e-4);
    expect_near(normal_p_value(-1.959964), 0.05, 1e-6);
}

static void students_quantiles_match_the_table(void **state)
{
    (void)state;
    expect_near(student_quantile(0.975, 1), 12.706, 1e-4);
    expect_near(student_quantile(0.975, 4), 2.776, 1e-3);
    expect_near(student_quantile(0.005, 30), -2.750, 1e-3);
}

static void a_mean_has_an_interval_only_from_two_values(void **state)
{
    (void)state;
    struct mean_estimate three = statistics_mean((double[]){1, 2, 6}, 3);
    expect_near(three.mean, 3, 1e-12);
    expect_near(three.standard_error, sqrt(7.0 / 3), 1e-12);
    expect_near(three.interval.high, 3 + 4.3027 * sqrt(7.0 / 3), 1e-4);
    assert_true(isnan(statistics_mean((double[]){1}, 1).interval.low));
    expect_near(statistics_median((double[]){9, 1, 4, 2}, 4), 3, 0);
    assert_true(isnan(statistics_median(NULL, 0)));
}

static void none_and_all_have_intervals_that_reach_inwards(void **state)
{
    (void)state;
    struct interval none = proportion_interval(0, 100);
    struct interval all = proportion_interval(1, 100);
    assert_true(none.low == 0 && all.high == 1);
    expect_near(none.high, 3.8415 / 103.8415, 1e-4);
    expect_near(all.low, 1 - none.high, 1e-12);
    assert_true(proportion_interval(0, 0).high == 1);
}

static double log_choose(double all, double some)
{
    return lgamma(all + 1) - lgamma(some + 1) - lgamma(all - some + 1);
}

static void fishers_test_is_twice_the_hypergeometric_tail(void **state)
{
    (void)state;
    /* Four cups of four, of which there are 70 choices. */
    expect_near(proportions_p_value(4, 4, 0, 4), 2.0 / 70, 1e-12);
    expect_near(proportions_p_value(1, 4, 3, 4), 34.0 / 70, 1e-12);
    expect_near(proportions_p_value(0, 100, 0, 50), 1, 0);
    /* On both sides of the size from which the normal curve stands in. */
    for (int hits = 200; hits <= 3200; hits *= 2) {
        int other = hits + 4 * (int)sqrt(hits);
        double tail = 0;
        for (int fewer = 0; fewer <= hits; fewer++) {
            tail += exp(log_choose(10000, fewer) + log_choose(10000, hits + other - fewer) -
                        log_choose(20000, hits + other));
        }
        expect_near(proportions_p_value(hits, 10000, other, 10000), 2 * tail, 0.01);
    }
}

static void discoveries_step_up_past_a_p_value_that_fails_alone(void **state)
{
    (void)state;
    expect_near(discovery_level((double[]){0.9, 0.03, 0.02, 0.035}, 4, 0.05), 0.0375, 1e-12);
    expect_near(discovery_level((double[]){0.9, 0.02, 0.5, 0.7}, 4, 0.05), 0.0125, 1e-12);
    expect_near(discovery_level(NULL, 0, 0.05), 0.05, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_tails_match_the_closed_forms),
        cmocka_unit_test(students_quantiles_match_the_table),
        cmocka_unit_test(a_mean_has_an_interval_only_from_two_values),
        cmocka_unit_test(none_and_all_have_intervals_that_reach_inwards),
        cmocka_unit_test(fishers_test_is_twice_the_hypergeometric_tail),
        cmocka_unit_test(discoveries_step_up_past_a_p_value_that_fails_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
