#include "analyzer/query/statistics.h"

#include "model/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NORMAL_95 = 1.959963984540054;

/* Above this variance a count is as good as normal, and below it the exact sum is short. */
static const double EXACT_VARIANCE = 400;

double normal_p_value(double z)
{
    return erfc(fabs(z) * M_SQRT1_2);
}

static double away_from_zero(double number)
{
    return fabs(number) < 1e-300 ? 1e-300 : number;
}

/* The regularised incomplete beta function by its continued fraction (DLMF 8.17.22), which
 * converges quickly for x below (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b)
{
    double value = 1;
    double numerators = 1;
    double denominators = 0;
    for (int step = 1; step < 10000; step++) {
        double m = floor(step / 2.0);
        double term = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        term *= x / ((a + step - 1) * (a + step));
        denominators = 1 / away_from_zero(1 + term * denominators);
        numerators = away_from_zero(1 + term / numerators);
        value *= numerators * denominators;
        if (fabs(numerators * denominators - 1) < 1e-14) {
            break;
        }
    }
    double scale = lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x);
    return exp(scale) / (a * value);
}

double student_p_value(double t, double freedom)
{
    double a = freedom / 2;
    double x = freedom / (freedom + t * t);
    if (isnan(x)) {
        return NAN;
    }
    return x < (a + 1) / (a + 2.5) ? beta_fraction(x, a, 0.5) : 1 - beta_fraction(1 - x, 0.5, a);
}

double student_quantile(double probability, double freedom)
{
    double tails = 2 * fmin(probability, 1 - probability);
    double low = 0;
    double high = 1;
    while (high < 1e100 && student_p_value(high, freedom) > tails) {
        low = high;
        high *= 2;
    }
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        if (student_p_value(middle, freedom) > tails) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return probability < 0.5 ? -low : low;
}

static int ascending(const void *one, const void *other)
{
    double first = *(const double *)one;
    double second = *(const double *)other;
    return (first > second) - (first < second);
}

static double *sorted_copy(const double *values, size_t count)
{
    double *copy = memory_new(count, sizeof *copy);
    if (count > 0) {
        memcpy(copy, values, count * sizeof *copy);
        qsort(copy, count, sizeof *copy, ascending);
    }
    return copy;
}

double statistics_median(const double *values, size_t count)
{
    double *sorted = sorted_copy(values, count);
    double median = count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
    free(sorted);
    return median;
}

struct mean_estimate statistics_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    double mean = count > 0 ? sum / (double)count : NAN;
    if (count < 2) {
        return (struct mean_estimate){mean, NAN, {NAN, NAN}, NAN};
    }
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    double freedom = (double)count - 1;
    double error = sqrt(squares / freedom / (double)count);
    double margin = student_quantile(0.975, freedom) * error;
    double p_value = mean == 0 ? 1 : student_p_value(mean / error, freedom);
    return (struct mean_estimate){mean, error, {mean - margin, mean + margin}, p_value};
}

/* Of the values' logarithms, less those of `divisors` unless that is NULL. */
static struct mean_estimate mean_logarithm(const double *values, const double *divisors,
                                           size_t count)
{
    double *logarithms = memory_new(count, sizeof *logarithms);
    for (size_t i = 0; i < count; i++) {
        logarithms[i] = log(divisors ? values[i] / divisors[i] : values[i]);
    }
    struct mean_estimate estimate = statistics_mean(logarithms, count);
    free(logarithms);
    return estimate;
}

/* All three are logarithms. */
static struct ratio_estimate ratio_within(double before, double change, double margin)
{
    return (struct ratio_estimate){
        .before = exp(before),
        .after = exp(before + change),
        .change = 100 * expm1(change),
        .interval = {100 * expm1(change - margin), 100 * expm1(change + margin)},
        .significant = fabs(change) > margin,
    };
}

struct ratio_estimate ratio_of_pairs(const double *before, const double *after, size_t pairs)
{
    struct mean_estimate ratio = mean_logarithm(after, before, pairs);
    return ratio_within(mean_logarithm(before, NULL, pairs).mean, ratio.mean,
                        ratio.interval.high - ratio.mean);
}

struct ratio_estimate ratio_of_groups(const double *before, size_t before_count,
                                      const double *after, size_t after_count, double resolution)
{
    struct mean_estimate groups[] = {mean_logarithm(before, NULL, before_count),
                                     mean_logarithm(after, NULL, after_count)};
    double counts[] = {(double)before_count, (double)after_count};
    double change = groups[1].mean - groups[0].mean;
    if (before_count < 2 && after_count < 2) {
        return ratio_within(groups[0].mean, change, NAN);
    }
    double variance = 0;
    double spread = 0;
    for (int i = 0; i < 2; i++) {
        int lender = counts[i] > 1 ? i : !i;
        double deviation = groups[lender].standard_error * sqrt(counts[lender]);
        double part = pow(fmax(deviation, fmax(resolution, 1e-9)), 2) / counts[i];
        variance += part;
        spread += part * part / (counts[lender] - 1);
    }
    double freedom =
        fmin(counts[0], counts[1]) > 1 ? variance * variance / spread : counts[0] + counts[1] - 2;
    return ratio_within(groups[0].mean, change, student_quantile(0.975, freedom) * sqrt(variance));
}

struct interval proportion_interval(double proportion, double trials)
{
    if (!(trials > 0)) {
        return (struct interval){0, 1};
    }
    double pull = NORMAL_95 * NORMAL_95 / trials;
    double centre = (proportion + pull / 2) / (1 + pull);
    double margin = sqrt(pull * (proportion * (1 - proportion) + pull / 4)) / (1 + pull);
    return (struct interval){
        .low = proportion > 0 ? fmax(0, fmin(proportion, centre - margin)) : 0,
        .high = proportion < 1 ? fmin(1, fmax(proportion, centre + margin)) : 1,
    };
}

/* The hypergeometric weight, against 1 for the table given, of all tables with more in `a`. */
static double weight_beyond(double a, double b, double c, double d)
{
    double sum = 0;
    double term = 1;
    for (int moved = 0; fmin(b, c) - moved > 1e-6 && term > sum * 1e-12 && sum < 1e290; moved++) {
        term *= (b - moved) / (a + moved + 1) * ((c - moved) / (d + moved + 1));
        sum += term;
    }
    return sum;
}

double proportions_p_value(double hits, double trials, double other_hits, double other_trials)
{
    double all = trials + other_trials;
    double pooled = (hits + other_hits) / all;
    double variance = pooled * (1 - pooled) * trials * other_trials / all;
    if (!(variance > 0)) {
        return 1;
    }
    if (variance > EXACT_VARIANCE) {
        return normal_p_value(fmax(0, fabs(hits - pooled * trials) - 0.5) / sqrt(variance));
    }
    double misses = fmax(0, trials - hits);
    double other_misses = fmax(0, other_trials - other_hits);
    double above = weight_beyond(hits, misses, other_hits, other_misses);
    double below = weight_beyond(misses, hits, other_misses, other_hits);
    return fmin(1, 2 * (1 + fmin(above, below)) / (1 + above + below));
}

double discovery_level(const double *p_values, size_t count, double rate)
{
    double *sorted = sorted_copy(p_values, count);
    double step = rate / fmax(1, (double)count);
    double level = step;
    for (size_t i = 0; i < count; i++) {
        if (sorted[i] <= step * (double)(i + 1)) {
            level = step * (double)(i + 1);
        }
    }
    free(sorted);
    return level;
}
