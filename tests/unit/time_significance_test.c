/* Seeded simulations of the verdicts on CPU time: false alarms, and changes that are found. */
#include "analyzer/diff/comparison.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FUNCTIONS = 20,
    MOST_RUNS = 12,
    TRIALS = 200,
    /* 5% of the trials, and two standard deviations of that count. */
    FALSE_ALARMS_ALLOWED = 16,
    PERIOD_NS = 250000,
};

/* A program whose functions' times fall as 1 / rank, so that the first has 28% of the whole. */
struct world {
    size_t runs[2];
    bool paired;
    double samples;        /* of a run */
    double shared_noise;   /* in logarithms: of the machine's speed, alike for the nth runs */
    double run_noise;      /* of its speed in each run */
    double function_noise; /* of each function in each run */
    double all_growth;
    double first_growth;
};

struct tally {
    int whole;   /* trials in which the whole time changed significantly */
    int covered; /* in which its interval held the true change */
    int first;   /* in which the first function's self time changed significantly */
    int others;  /* in which another function's did */
    int any;     /* in which any self or total time did */
};

static double normal(unsigned short *seed)
{
    return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

static double first_share(void)
{
    double sum = 0;
    for (int i = 0; i < FUNCTIONS; i++) {
        sum += 1.0 / (i + 1);
    }
    return 1 / sum;
}

/* Samples come at even steps. Each function's count is binomial, by the normal approximation. */
static struct profile *record(const struct world *world, int side, double slowness,
                              unsigned short *seed)
{
    double sizes[FUNCTIONS];
    double sum = 0;
    for (int i = 0; i < FUNCTIONS; i++) {
        double growth = side * (world->all_growth + (i == 0 ? world->first_growth : 0));
        sum += sizes[i] = (1 + growth) * exp(world->function_noise * normal(seed)) / (i + 1);
    }
    uint64_t counts[FUNCTIONS];
    double left = round(world->samples * slowness * sum * first_share());
    for (int i = 0; i < FUNCTIONS; i++) {
        double chance = fmin(1, sizes[i] / sum);
        double drawn = left * chance + sqrt(left * chance * (1 - chance)) * normal(seed);
        counts[i] = (uint64_t)fmin(left, fmax(0, round(drawn)));
        left -= (double)counts[i];
        sum -= sizes[i];
    }
    struct profile *profile = profile_new();
    profile_set_event(profile, 0,
                      (struct event){.name = "cpu-clock",
                                     .kind = EVENT_CLOCK,
                                     .unit = unit_named("nanoseconds")});
    uint32_t root =
        profile_stack(profile, STACK_EMPTY, profile_named_frame(profile, "main", FRAME_USER));
    for (int i = 0; i < FUNCTIONS; i++) {
        char name[16];
        struct error err;
        snprintf(name, sizeof name, "f%d", i);
        struct row row = {
            .stack = profile_stack(profile, root, profile_named_frame(profile, name, FRAME_USER))};
        assert_true(
            profile_add(profile, row, (struct value){counts[i], counts[i] * PERIOD_NS}, &err));
    }
    return profile;
}

static void count_verdicts(const struct world *world, const struct comparison *comparison,
                           struct tally *tally)
{
    const struct change *first = comparison_find(comparison, "f0", false);
    bool others = false;
    bool any = false;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change *change = &comparison->changes.items[i];
        others |= change != first && change->self_time.significant;
        any |= change->self_time.significant || change->time.significant;
    }
    struct ratio_estimate cpu = comparison->times.cpu;
    double truth = 100 * (world->all_growth + world->first_growth * first_share());
    tally->whole += cpu.significant;
    tally->covered += cpu.interval.low <= truth && truth <= cpu.interval.high;
    tally->first += first->self_time.significant;
    tally->others += others;
    tally->any += any;
}

static struct tally simulate(const char *what, struct world world)
{
    unsigned short seed[3] = {1, 2, 3};
    struct tally tally = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct profile *runs[2][MOST_RUNS] = {{0}};
        for (size_t run = 0; run < MOST_RUNS; run++) {
            double shared = world.shared_noise * normal(seed);
            for (int side = 0; side < 2; side++) {
                double slowness = exp(shared + world.run_noise * normal(seed));
                runs[side][run] =
                    run < world.runs[side] ? record(&world, side, slowness, seed) : NULL;
            }
        }
        struct comparison *comparison = compare_runs(
            (struct compare_side){(const struct profile *const *)runs[0], world.runs[0]},
            (struct compare_side){(const struct profile *const *)runs[1], world.runs[1]},
            &(struct run_design){.paired = world.paired});
        count_verdicts(&world, comparison, &tally);
        comparison_free(comparison);
        for (int i = 0; i < 2 * MOST_RUNS; i++) {
            profile_free(runs[i % 2][i / 2]);
        }
    }
    print_message("%s, of %d: whole %d, covered %d, first %d, others %d, any %d\n", what, TRIALS,
                  tally.whole, tally.covered, tally.first, tally.others, tally.any);
    assert_in_range(TRIALS - tally.covered, 0, FALSE_ALARMS_ALLOWED);
    return tally;
}

static const struct world RECORDINGS = {
    .runs = {5, 5}, .samples = 1000, .run_noise = 0.05, .function_noise = 0.03};
static const struct world TOGETHER = {
    .runs = {12, 12}, .paired = true, .samples = 2000, .shared_noise = 0.1, .run_noise = 0.003};

static void expect_quiet(const char *what, struct world world)
{
    struct tally tally = simulate(what, world);
    assert_in_range(tally.whole, 0, FALSE_ALARMS_ALLOWED);
    assert_in_range(tally.any, 0, FALSE_ALARMS_ALLOWED);
}

static void an_unchanged_program_rarely_raises_an_alarm(void **state)
{
    (void)state;
    expect_quiet("recordings", RECORDINGS);
    expect_quiet("together", TOGETHER);
    struct world world = RECORDINGS;
    world.runs[1] = 1;
    expect_quiet("five against one", world);
    world.runs[0] = world.runs[1] = 3;
    world.run_noise = 0.2;
    expect_quiet("three noisy recordings", world);
    world.runs[0] = world.runs[1] = 6;
    world.paired = true;
    expect_quiet("six noisy pairs", world);
}

static void five_recordings_a_side_find_20_percent(void **state)
{
    (void)state;
    struct world world = RECORDINGS;
    world.all_growth = 0.2;
    assert_in_range(simulate("20% slower", world).whole, TRIALS * 95 / 100, TRIALS);
}

static void pairs_find_1_percent_under_noise_that_they_share(void **state)
{
    (void)state;
    struct world world = TOGETHER;
    world.all_growth = 0.01;
    assert_in_range(simulate("1% slower", world).whole, TRIALS * 95 / 100, TRIALS);
}

static void pairs_name_the_function_that_got_slower(void **state)
{
    (void)state;
    struct world world = TOGETHER;
    world.first_growth = 0.12;
    struct tally tally = simulate("one function 12% slower", world);
    assert_in_range(tally.first, TRIALS * 90 / 100, TRIALS);
    /* With two true discoveries, the function and main, 5% of all allows a false one in 15%. */
    assert_in_range(tally.others, 0, TRIALS * 15 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unchanged_program_rarely_raises_an_alarm),
        cmocka_unit_test(five_recordings_a_side_find_20_percent),
        cmocka_unit_test(pairs_find_1_percent_under_noise_that_they_share),
        cmocka_unit_test(pairs_name_the_function_that_got_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
