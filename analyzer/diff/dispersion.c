#include "analyzer/diff/dispersion.h"

#include "analyzer/query/statistics.h"
#include "model/base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    ALL_STEPS = 48,
    ROUNDS = 12,
    /* The weight of all high dispersions is divided by this, to give that of one step. */
    HIGH_SPREAD = 4,
};

/* Above this, low dispersions do not fit at all and the test is Student's own. */
static const double PLAINLY_HIGH = 256;

static double step_dispersion(int step)
{
    return ldexp(step % 2 ? M_SQRT2 : 1, step / 2);
}

/* The chi-squared likelihood of each step, against 1 for the dispersion that fits best. Gives the
 * number of steps that are worth counting. */
static int fit_all(const struct evidence *function, double fits[ALL_STEPS])
{
    double best = fmax(1, function->dispersion);
    double at_best = log(best) + function->dispersion / best;
    for (int step = 0; step < ALL_STEPS; step++) {
        double tried = step_dispersion(step);
        double misfit = step * M_LN2 / 2 + function->dispersion / tried - at_best;
        fits[step] = exp(-function->freedom / 2 * misfit);
        if (tried > best && fits[step] < 1e-12) {
            return step + 1;
        }
    }
    return ALL_STEPS;
}

static struct by_step fit_steps(const struct evidence *function)
{
    if (function->dispersion >= PLAINLY_HIGH) {
        return (struct by_step){.high = 1};
    }
    struct by_step sums = {0};
    double fits[ALL_STEPS];
    for (int step = 0, count = fit_all(function, fits); step < count; step++) {
        *(step < LOW_STEPS ? &sums.low[step] : &sums.high) += fits[step];
    }
    return sums;
}

/* One round of expectation-maximisation, with a pseudo-count of one for each step. */
static struct by_step improve_prior(struct by_step prior, const struct by_step *fits, size_t count)
{
    struct by_step next = {.high = 1};
    for (int step = 0; step < LOW_STEPS; step++) {
        next.low[step] = 1;
    }
    for (size_t i = 0; i < count; i++) {
        double sum = prior.high * fits[i].high;
        for (int step = 0; step < LOW_STEPS; step++) {
            sum += prior.low[step] * fits[i].low[step];
        }
        for (int step = 0; step < LOW_STEPS; step++) {
            next.low[step] += prior.low[step] * fits[i].low[step] / sum;
        }
        next.high += prior.high * fits[i].high / sum / HIGH_SPREAD;
    }
    return next;
}

struct by_step dispersion_prior(const struct evidence *functions, size_t count)
{
    struct by_step *fits = memory_new(count, sizeof *fits);
    for (size_t i = 0; i < count; i++) {
        fits[i] = fit_steps(&functions[i]);
    }
    struct by_step prior = improve_prior((struct by_step){0}, fits, 0);
    for (int round = 0; round < ROUNDS; round++) {
        prior = improve_prior(prior, fits, count);
    }
    free(fits);
    return prior;
}

double dispersion_p_value(const struct evidence *function, struct by_step prior)
{
    double t = function->z / sqrt(fmax(1, function->dispersion));
    if (function->dispersion >= PLAINLY_HIGH) {
        return student_p_value(t, function->freedom);
    }
    double sum = 0;
    double weights = 0;
    double fits[ALL_STEPS];
    for (int step = 0, count = fit_all(function, fits); step < count; step++) {
        double weight = fits[step] * (step < LOW_STEPS ? prior.low[step] : prior.high);
        sum += weight * normal_p_value(function->z / sqrt(step_dispersion(step)));
        weights += weight;
    }
    /* However quiet the others are, a function is as noisy as it was seen to be. */
    return fmax(sum / weights, normal_p_value(t));
}
