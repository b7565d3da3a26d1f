/* A function's time varies with the sampling, and with the speed of the machine in each run. The
 * test is that of dispersion.h, on the difference of the sides' mean times. */
#include "analyzer/diff/time_significance.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* With fewer, even all of them on one side would not be rare enough to pass. */
    FEWEST_SAMPLES = 8
};

/* By so much, the share of the time that no sample saw differs between sides by chance. */
static const double CHANCE_UNSAMPLED_GAP = 0.02;

/* One function on one side. Times are for each request, but for `run_ns`. */
struct arm {
    double runs;
    double samples;
    double run_ns;
    double mean;
    double variance; /* of one run's time; NAN with one run */
    double share;
    double sample_time; /* what one of its samples stands for */
    double cpu_time;    /* of the whole side, */
    double unsampled;   /* and the part of that which no sample saw */
};

/* Also sets the function's time in each of the runs. */
static struct arm measure_arm(const struct timed_run *runs, struct count *const *counts,
                              size_t run_count, size_t key, size_t whole_key, double *times)
{
    struct arm arm = {.runs = (double)run_count};
    for (size_t i = 0; i < run_count; i++) {
        struct count part = counts[i][key];
        struct count whole = counts[i][whole_key];
        double share = count_proportion(part, whole);
        double whole_time = runs[i].whole_ns / runs[i].requests;
        times[i] = share * whole_time;
        arm.samples += (double)part.samples;
        arm.run_ns += share * runs[i].whole_ns / arm.runs;
        arm.mean += times[i] / arm.runs;
        arm.share += share / arm.runs;
        arm.cpu_time += runs[i].cpu_ns / runs[i].requests / arm.runs;
        arm.unsampled += runs[i].unsampled_ns / runs[i].requests / arm.runs;
        arm.sample_time += whole_time / fmax(1, count_effective_samples(part, whole)) / arm.runs;
    }
    for (size_t i = 0; i < run_count; i++) {
        arm.variance += pow(times[i] - arm.mean, 2);
    }
    arm.variance = run_count > 1 ? arm.variance / (arm.runs - 1) : NAN;
    return arm;
}

/* The variance of the change, as the runs show it. Sets its degrees of freedom. */
static double seen_variance(const struct time_basis *basis, const struct arm arms[2],
                            const double *times, double *freedom)
{
    if (basis->paired) {
        double squares = 0;
        for (size_t i = 0; i < basis->counts[0]; i++) {
            double change = times[basis->counts[0] + i] - times[i];
            squares += pow(change - (arms[1].mean - arms[0].mean), 2);
        }
        *freedom = arms[0].runs - 1;
        return squares / *freedom / arms[0].runs;
    }
    if (fmin(arms[0].runs, arms[1].runs) == 1) {
        *freedom = arms[0].runs + arms[1].runs - 2;
        return fmax(arms[0].variance, arms[1].variance) * (1 / arms[0].runs + 1 / arms[1].runs);
    }
    /* Satterthwaite's, for sides that are equally noisy, as they are if nothing changed. */
    double parts[] = {1 / arms[0].runs, 1 / arms[1].runs};
    *freedom = pow(parts[0] + parts[1], 2) / (parts[0] * parts[0] / (arms[0].runs - 1) +
                                              parts[1] * parts[1] / (arms[1].runs - 1));
    return arms[0].variance * parts[0] + arms[1].variance * parts[1];
}

/* How much of the change may be time that was not saved, but went unseen. */
static double unseen_change(const struct arm arms[2])
{
    const struct arm *less = &arms[arms[1].mean < arms[0].mean];
    const struct arm *more = &arms[less == arms];
    double gap = less->unsampled / less->cpu_time - more->unsampled / more->cpu_time;
    return gap > CHANCE_UNSAMPLED_GAP ? gap * less->cpu_time : 0;
}

static struct evidence weigh_arms(const struct time_basis *basis, const struct arm arms[2],
                                  const double *times)
{
    double pooled =
        (arms[0].mean * arms[0].runs + arms[1].mean * arms[1].runs) / (arms[0].runs + arms[1].runs);
    double sampling = 0;
    double half_step = 0; /* the correction for whole numbers of samples */
    for (int i = 0; i < 2; i++) {
        /* Binomial, and for a function that has nearly all the samples, one sample a run. */
        double sample_time = arms[i].sample_time;
        double rounding = sample_time * arms[i].share;
        sampling += sample_time * fmax(pooled * (1 - arms[i].share), rounding) / arms[i].runs;
        half_step += sample_time / arms[i].runs / 2;
    }
    double change = fabs(arms[1].mean - arms[0].mean) - unseen_change(arms);
    struct evidence evidence = {.z = fmax(0, change - half_step) / sqrt(sampling)};
    evidence.dispersion = seen_variance(basis, arms, times, &evidence.freedom) / sampling;
    return evidence;
}

static struct time_test make_test(const struct time_basis *basis, struct count *const *counts,
                                  size_t key, size_t whole_key, double *times)
{
    size_t split = basis->counts[0];
    struct arm arms[] = {
        measure_arm(basis->runs, counts, split, key, whole_key, times),
        measure_arm(basis->runs + split, counts + split, basis->counts[1], key, whole_key,
                    times + split),
    };
    double ratio =
        (arms[1].run_ns / basis->mean_requests[1]) / (arms[0].run_ns / basis->mean_requests[0]);
    struct time_test test = {
        .shift = {arms[0].run_ns, arms[1].run_ns, 100 * (ratio - 1), NAN, false}};
    if (!basis->function_obstacle && arms[0].samples + arms[1].samples >= FEWEST_SAMPLES &&
        !isnan(ratio)) {
        test.evidence = weigh_arms(basis, arms, times);
    }
    return test;
}

struct time_test *time_tests_make(const struct time_basis *basis, const struct aggregate *runs)
{
    size_t key_count = runs[0].key_count;
    size_t run_count = basis->runs ? basis->counts[0] + basis->counts[1] : 0;
    struct count **counts = memory_new(run_count, sizeof(struct count *));
    for (size_t i = 0; i < run_count; i++) {
        counts[i] = aggregate_count(&runs[i], (struct aggregate_scope){0});
    }
    struct time_test *tests = memory_new(key_count, sizeof *tests);
    double *times = memory_new(run_count, sizeof *times);
    for (size_t key = 0; key < key_count; key++) {
        tests[key] = run_count > 0 ? make_test(basis, counts, key, key_count, times)
                                   : (struct time_test){.shift = {NAN, NAN, NAN, NAN, false}};
    }
    free(times);
    for (size_t i = 0; i < run_count; i++) {
        free(counts[i]);
    }
    free(counts);
    return tests;
}

struct thresholds time_thresholds(const struct evidence *tests, size_t count)
{
    struct thresholds thresholds = {.prior = dispersion_prior(tests, count)};
    double *p_values = memory_new(count, sizeof *p_values);
    for (size_t i = 0; i < count; i++) {
        p_values[i] = dispersion_p_value(&tests[i], thresholds.prior);
    }
    thresholds.level = discovery_level(p_values, count, FALSE_DISCOVERY_RATE);
    free(p_values);
    return thresholds;
}

struct time_shift time_test_judge(const struct time_test *test, bool comparable,
                                  const struct thresholds *thresholds)
{
    struct time_shift shift = test->shift;
    if (!comparable) {
        shift.change = NAN;
    } else if (test->evidence.freedom > 0) {
        shift.p_value = dispersion_p_value(&test->evidence, thresholds->prior);
        shift.significant = shift.p_value <= thresholds->level;
    }
    return shift;
}
