/* A change must pass two tests: that its counts are not luck, which guards small ones, and that it
 * stands out from what varies within a side, which guards large ones. */
#include "analyzer/compare/judge.h"

#include "analyzer/compare/dispersion.h"
#include "analyzer/statistics.h"

#include <math.h>
#include <stdlib.h>

static const double FALSE_DISCOVERY_RATE = 0.05;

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

static void make_arms(struct arm arms[2], const struct measured_side *const sides[2], size_t key)
{
    /* A side on which the function was not sampled cannot tell how heavy its samples are. */
    double worth = 1;
    for (int i = 0; i < 2; i++) {
        worth = fmin(worth, sides[i]->functions[key].trials / sides[i]->trials);
    }
    for (int i = 0; i < 2; i++) {
        const struct measurement *function = &sides[i]->functions[key];
        double trials = sides[i]->trials * worth;
        double sampling = function->proportion * (1 - function->proportion) / trials;
        arms[i] = (struct arm){sides[i], function->proportion, trials, fmax(0, sampling),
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

/* A side that knows less of its noise than the other is taken to be as noisy. */
static double lend_noise(const struct arm *lender, struct arm *borrower)
{
    double dispersion = lender->sampling > 0 ? lender->seen / lender->sampling : 1;
    borrower->seen = fmax(borrower->seen, dispersion * borrower->sampling);
    if (lender->side->noise == NOISE_REPEATS) {
        borrower->seen = fmax(borrower->seen, lender->seen * (double)lender->side->pieces);
    }
    return (double)lender->side->pieces - 1;
}

/* Welch and Satterthwaite's. */
static double joint_freedom(const struct arm arms[2])
{
    double sum = 0;
    double spread = 0;
    for (int i = 0; i < 2; i++) {
        double variance = fmax(arms[i].seen, arms[i].sampling);
        sum += variance;
        spread += variance * variance / ((double)arms[i].side->pieces - 1);
    }
    return sum * sum / spread;
}

/* Without freedom where nothing is known of the noise. */
static struct evidence weigh_arms(struct arm arms[2])
{
    double sampling = arms[0].sampling + arms[1].sampling;
    int better = arms[1].side->noise > arms[0].side->noise;
    if (arms[better].side->noise == NOISE_ASSUMED || sampling == 0) {
        return (struct evidence){0};
    }
    double freedom = arms[0].side->noise == arms[1].side->noise
                         ? joint_freedom(arms)
                         : lend_noise(&arms[better], &arms[!better]);
    return (struct evidence){.z = (arms[1].proportion - arms[0].proportion) / sqrt(sampling),
                             .dispersion = (arms[0].seen + arms[1].seen) / sampling,
                             .freedom = freedom};
}

struct tests {
    ARRAY(struct shift *) all;
    ARRAY(struct evidence) noisy; /* of those whose freedom is finite, in order */
};

static void add_test(struct tests *tests, struct shift *shift, struct arm arms[2])
{
    shift->p_value = proportions_p_value(arms[0].proportion * arms[0].trials, arms[0].trials,
                                         arms[1].proportion * arms[1].trials, arms[1].trials);
    struct evidence evidence = weigh_arms(arms);
    double variance = (arms[0].sampling + arms[1].sampling) * fmax(1, evidence.dispersion);
    shift->standard_error = 100 * sqrt(variance);
    ARRAY_PUSH(tests->all, shift);
    if (evidence.freedom > 0) {
        shift->freedom = evidence.freedom;
        ARRAY_PUSH(tests->noisy, evidence);
    }
}

static void set_margins(const struct tests *tests, double level)
{
    double critical[AMPLE_FREEDOM + 1] = {0};
    for (size_t i = 0; i < tests->all.count; i++) {
        struct shift *shift = tests->all.items[i];
        int freedom = (int)fmin(fmax(1, shift->freedom), AMPLE_FREEDOM);
        if (critical[freedom] == 0) {
            critical[freedom] = student_quantile(1 - level / 2, freedom);
        }
        /* An estimate, but one that never contradicts the verdict. */
        double margin = critical[freedom] * shift->standard_error;
        double change = fabs(shift->after - shift->before);
        shift->margin = shift->significant ? fmin(margin, change) : fmax(margin, change * 1.01);
    }
}

static void decide(struct tests *tests)
{
    size_t count = tests->all.count;
    dispersion_test(tests->noisy.items, tests->noisy.count);
    double *p_values = memory_new(count, sizeof *p_values);
    for (size_t i = 0, noisy = 0; i < count; i++) {
        struct shift *shift = tests->all.items[i];
        if (isfinite(shift->freedom) && noisy < tests->noisy.count) {
            shift->p_value = fmax(shift->p_value, tests->noisy.items[noisy++].p_value);
        }
        p_values[i] = shift->p_value;
    }
    double threshold = discovery_threshold(p_values, count, FALSE_DISCOVERY_RATE);
    double discoveries = 0;
    for (size_t i = 0; i < count; i++) {
        tests->all.items[i]->significant = p_values[i] <= threshold;
        discoveries += p_values[i] <= threshold;
    }
    free(p_values);
    set_margins(tests, FALSE_DISCOVERY_RATE * fmax(1, discoveries) / fmax(1, (double)count));
}

struct shift *judge_shifts(const struct measured_side *before, const struct measured_side *after,
                           const bool *comparable, size_t count)
{
    const struct measured_side *const sides[] = {before, after};
    struct shift *shifts = memory_new(count, sizeof *shifts);
    struct tests tests = {0};
    for (size_t key = 0; key < count; key++) {
        struct arm arms[2];
        make_arms(arms, sides, key);
        shifts[key] = (struct shift){.before = 100 * arms[0].proportion,
                                     .after = 100 * arms[1].proportion,
                                     .p_value = NAN,
                                     .standard_error = INFINITY,
                                     .freedom = INFINITY,
                                     .margin = INFINITY};
        if (comparable[key] && can_be_significant(arms)) {
            add_test(&tests, &shifts[key], arms);
        }
    }
    decide(&tests);
    free(tests.all.items);
    free(tests.noisy.items);
    return shifts;
}
