/* The distributions and tests that reports, diffs and experiments share. Every p-value is
 * two-sided, and every interval is at 95%. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct interval {
    double low;
    double high;
};

double normal_p_value(double z);
/* Degrees of freedom are above 0, and need not be whole. */
double student_p_value(double t, double freedom);
/* The t below which that probability lies: 0.975 for a 95% interval. */
double student_quantile(double probability, double freedom);

/* NAN of no values. */
double statistics_median(const double *values, size_t count);

struct mean_estimate {
    double mean;
    double standard_error;
    struct interval interval;
    double p_value; /* of the true mean being 0; given differences, this is the paired t-test */
};

/* With one value, all but the mean is NAN. */
struct mean_estimate statistics_mean(const double *values, size_t count);

/* How a positive quantity, such as a time, changed. It is judged in logarithms, since noise tends
 * to multiply. With too few values for an interval, that is NAN and nothing is significant. */
struct ratio_estimate {
    double before; /* geometric means, so that `change` is their ratio */
    double after;
    double change; /* in percent, as the interval is */
    struct interval interval;
    bool significant;
};

/* From the ratio within each pair, which cancels the noise that its two values share. */
struct ratio_estimate ratio_of_pairs(const double *before, const double *after, size_t pairs);
/* Welch's interval. A group of one value is taken to vary as the other group does. No value is
 * taken to be more precise than `resolution`, a proportion of it. */
struct ratio_estimate ratio_of_groups(const double *before, size_t before_count,
                                      const double *after, size_t after_count, double resolution);

/* Wilson's interval for a proportion, from 0 to 1, that was seen in so many independent trials. */
struct interval proportion_interval(double proportion, double trials);

/* Fisher's exact test that two counts come from one proportion, as twice the smaller tail. Counts
 * need not be whole, so that weighted samples can be given as their worth in unweighted ones. */
double proportions_p_value(double hits, double trials, double other_hits, double other_trials);

/* Benjamini and Hochberg's procedure: calling every p-value up to the result a discovery keeps the
 * expected share of false ones within `rate`. Where there is none, the result is what the first
 * would have needed. */
double discovery_level(const double *p_values, size_t count, double rate);
