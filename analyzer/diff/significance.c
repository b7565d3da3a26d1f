/* A change must pass two tests. Fisher's test asks whether sampling alone could give the counts,
 * which matters most for rare functions. A t-test asks whether the change stands out from the
 * variation within each side, which matters most for hot ones. */
#include "analyzer/diff/significance.h"

#include "analyzer/query/statistics.h"

#include <math.h>
#include <stdlib.h>

/* A function whose samples are too few to give this p-value, were they all on one side, is not
 * tested, and so does not raise the bar for the others (Tarone's rule). */
static const double LEAST_POSSIBLE = 0.01;

enum {
    AMPLE_FREEDOM = 64
};

/* One function on one side. */
struct arm {
    const struct measured_side *side;
    double proportion;
    double trials;
    double sampling; /* the variance that sampling alone gives */
    double seen;
};

static void make_arms(struct arm arms[2], const struct measured_side sides[2], size_t key)
{
    /* A side on which the function was not sampled cannot tell how heavy its samples are. */
    double worth = 1;
    for (int i = 0; i < 2; i++) {
        worth = fmin(worth, sides[i].functions[key].trials / sides[i].trials);
    }
    for (int i = 0; i < 2; i++) {
        const struct measurement *function = &sides[i].functions[key];
        double trials = sides[i].trials * worth;
        double sampling = function->proportion * (1 - function->proportion) / trials;
        arms[i] = (struct arm){&sides[i], function->proportion, trials, fmax(0, sampling),
                               function->variance};
    }
}

static bool can_be_significant(const struct arm arms[2])
{
    double all = arms[0].trials + arms[1].trials;
    double hits = arms[0].proportion * arms[0].trials + arms[1].proportion * arms[1].trials;
    double smaller_side = fmin(arms[0].trials, arms[1].trials) / all;
    return 2 * pow(smaller_side, fmin(hits, all - hits)) <= LEAST_POSSIBLE;
}

/* Assumes that the side with the poorer estimate of its noise is as noisy as the other. Returns the
 * degrees of freedom. */
static double borrow_noise_estimate(const struct arm *lender, struct arm *borrower)
{
    double dispersion = lender->sampling > 0 ? lender->seen / lender->sampling : 1;
    borrower->seen = fmax(borrower->seen, dispersion * borrower->sampling);
    if (lender->side->noise == NOISE_REPEATS) {
        borrower->seen = fmax(borrower->seen, lender->seen * (double)lender->side->pieces);
    }
    return (double)lender->side->pieces - 1;
}

/* Satterthwaite's degrees of freedom, for sides that are equally noisy, as they are if nothing
 * changed. Welch's, which takes the variances seen, throws away half of the little freedom that a
 * few runs have. */
static double joint_freedom(const struct arm arms[2])
{
    double sum = 0;
    double spread = 0;
    for (int i = 0; i < 2; i++) {
        double variance = 1 / arms[i].trials;
        sum += variance;
        spread += variance * variance / ((double)arms[i].side->pieces - 1);
    }
    return sum * sum / spread;
}

/* All zeros where neither side has repeats or time slices to measure its noise by. */
static struct evidence weigh_arms(struct arm arms[2])
{
    double sampling = arms[0].sampling + arms[1].sampling;
    int better = arms[1].side->noise > arms[0].side->noise;
    if (arms[better].side->noise == NOISE_ASSUMED || sampling == 0) {
        return (struct evidence){0};
    }
    double freedom = arms[0].side->noise == arms[1].side->noise
                         ? joint_freedom(arms)
                         : borrow_noise_estimate(&arms[better], &arms[!better]);
    return (struct evidence){.z = (arms[1].proportion - arms[0].proportion) / sqrt(sampling),
                             .dispersion = (arms[0].seen + arms[1].seen) / sampling,
                             .freedom = freedom};
}

/* Fills in all but `significant` and `margin`. The p-value is still Fisher's alone. */
static struct shift begin_test(const struct measured_side sides[2], size_t key, bool comparable,
                               struct evidence *evidence)
{
    struct arm arms[2];
    make_arms(arms, sides, key);
    struct shift shift = {.before = 100 * arms[0].proportion,
                          .after = 100 * arms[1].proportion,
                          .p_value = NAN,
                          .standard_error = INFINITY,
                          .freedom = INFINITY,
                          .margin = INFINITY};
    *evidence = (struct evidence){0};
    if (!comparable || !can_be_significant(arms)) {
        return shift;
    }
    shift.p_value = proportions_p_value(arms[0].proportion * arms[0].trials, arms[0].trials,
                                        arms[1].proportion * arms[1].trials, arms[1].trials);
    *evidence = weigh_arms(arms);
    double variance = (arms[0].sampling + arms[1].sampling) * fmax(1, evidence->dispersion);
    shift.standard_error = 100 * sqrt(variance);
    shift.freedom = evidence->freedom > 0 ? evidence->freedom : INFINITY;
    return shift;
}

/* `critical` remembers Student's quantile for each freedom, and starts as zeros. */
static void decide(struct shift *shift, double level, double critical[AMPLE_FREEDOM + 1])
{
    if (isnan(shift->p_value)) {
        return;
    }
    shift->significant = shift->p_value <= level;
    int freedom = (int)fmin(fmax(1, shift->freedom), AMPLE_FREEDOM);
    if (critical[freedom] == 0) {
        critical[freedom] = student_quantile(1 - level / 2, freedom);
    }
    /* The margin is an estimate, so clamp it to agree with the verdict. */
    double margin = critical[freedom] * shift->standard_error;
    double change = fabs(shift->after - shift->before);
    shift->margin = shift->significant ? fmin(margin, change) : fmax(margin, change * 1.01);
}

struct shift *judge_shifts(const struct measured_side sides[2], const bool *comparable,
                           size_t count, struct thresholds *thresholds)
{
    struct shift *shifts = memory_new(count, sizeof *shifts);
    /* Of the shifts whose freedom is finite, in order. */
    struct evidence *noisy = memory_new(count + 1, sizeof *noisy);
    size_t noisy_count = 0;
    for (size_t key = 0; key < count; key++) {
        shifts[key] = begin_test(sides, key, comparable[key], &noisy[noisy_count]);
        noisy_count += isfinite(shifts[key].freedom) ? 1 : 0;
    }
    thresholds->prior = dispersion_prior(noisy, noisy_count);

    double *p_values = memory_new(count, sizeof *p_values);
    size_t tested = 0;
    for (size_t key = 0, next = 0; key < count; key++) {
        struct shift *shift = &shifts[key];
        if (isfinite(shift->freedom)) {
            shift->p_value =
                fmax(shift->p_value, dispersion_p_value(&noisy[next++], thresholds->prior));
        }
        if (!isnan(shift->p_value)) {
            p_values[tested++] = shift->p_value;
        }
    }
    thresholds->level = discovery_level(p_values, tested, FALSE_DISCOVERY_RATE);
    free(p_values);
    free(noisy);

    double critical[AMPLE_FREEDOM + 1] = {0};
    for (size_t key = 0; key < count; key++) {
        decide(&shifts[key], thresholds->level, critical);
    }
    return shifts;
}

struct shift judge_shift(const struct measured_side sides[2], bool comparable,
                         const struct thresholds *thresholds)
{
    struct evidence evidence;
    struct shift shift = begin_test(sides, 0, comparable, &evidence);
    if (isfinite(shift.freedom)) {
        shift.p_value = fmax(shift.p_value, dispersion_p_value(&evidence, thresholds->prior));
    }
    decide(&shift, thresholds->level, (double[AMPLE_FREEDOM + 1]){0});
    return shift;
}
