/* Seeded simulations of diff's verdicts: how often it cries wolf, and how often it misses one. */
#include "analyzer/diff/comparison.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_SYMBOLS = 300,
    MOST_RUNS = 5,
    GUIDES = 512,
    PAIRS = 200,
    FALSE_ALARMS_ALLOWED = PAIRS * 7 / 100,
};

/* A program whose symbol 0 has `share` of the time. The others' shares fall as 1 / rank. */
struct world {
    int symbols;
    int samples; /* of a run */
    int runs[2];
    int seconds; /* 0 for samples without times */
    double share[2];
    double run_noise;    /* the spread, in logarithms, of each symbol's time from run to run */
    double second_noise; /* and from second to second */
    double weight_noise; /* of the symbols' periods */
    int noisy_symbols;   /* only the first so many have that noise; 0 for all */
    bool calm_before;    /* only the runs after have run_noise */
    bool flat;           /* the others have equal shares */
    int callers;         /* each symbol has a chain of so many callers of its own */
};

struct outcome {
    int any;     /* pairs in which anything was flagged */
    int planted; /* pairs in which symbol 0 was */
};

/* Knuth's 64-bit congruential generator, whose high bits are good. */
static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}

static double gaussian(uint64_t *seed)
{
    return sqrt(-2 * log(1 - uniform(seed))) * cos(2 * M_PI * uniform(seed));
}

static void shake(const struct world *world, double *sizes, double noise, uint64_t *seed)
{
    int count = world->noisy_symbols ? world->noisy_symbols : world->symbols;
    for (int i = 0; noise > 0 && i < count; i++) {
        sizes[i] *= exp(noise * gaussian(seed));
    }
}

static void draw_counts(const struct world *world, const double *sizes, int samples,
                        uint64_t *counts, uint64_t *seed)
{
    double ends[MOST_SYMBOLS] = {0};
    double sum = 0;
    for (int i = 0; i < world->symbols; i++) {
        ends[i] = sum += sizes[i];
    }
    /* Where to start looking, for each of as many equal parts of the whole. */
    int guides[GUIDES];
    for (int part = 0, symbol = 0; part < GUIDES; part++) {
        while (ends[symbol] <= sum * part / GUIDES) {
            symbol++;
        }
        guides[part] = symbol;
    }
    for (int sample = 0; sample < samples; sample++) {
        double place = uniform(seed);
        int symbol = guides[(int)(place * GUIDES)];
        while (symbol < world->symbols - 1 && ends[symbol] <= place * sum) {
            symbol++;
        }
        counts[symbol]++;
    }
}

static uint32_t stack_of_symbol(const struct world *world, struct profile *profile, int symbol)
{
    uint32_t stack = STACK_EMPTY;
    for (int depth = world->callers; depth >= 0; depth--) {
        char name[32];
        snprintf(name, sizeof name, "f%d_%d", symbol, depth);
        stack = profile_stack(profile, stack, profile_named_frame(profile, name, FRAME_USER));
    }
    return stack;
}

static struct profile *record(const struct world *world, int side, const uint64_t *periods,
                              uint64_t *seed)
{
    double sizes[MOST_SYMBOLS] = {0};
    double others = 0;
    for (int i = 1; i < world->symbols; i++) {
        others += sizes[i] = world->flat ? 1 : 1.0 / i;
    }
    sizes[0] = others * world->share[side] / (1 - world->share[side]);
    for (int i = 0; i < world->symbols; i++) {
        sizes[i] /= (double)periods[i];
    }
    shake(world, sizes, world->calm_before && side == 0 ? 0 : world->run_noise, seed);

    struct error err;
    struct profile *profile = profile_new();
    uint32_t stacks[MOST_SYMBOLS];
    for (int i = 0; i < world->symbols; i++) {
        stacks[i] = stack_of_symbol(world, profile, i);
    }
    int seconds = world->seconds ? world->seconds : 1;
    for (int second = 0; second < seconds; second++) {
        double now[MOST_SYMBOLS];
        uint64_t counts[MOST_SYMBOLS] = {0};
        for (int i = 0; i < MOST_SYMBOLS; i++) {
            now[i] = sizes[i];
        }
        shake(world, now, world->second_noise, seed);
        draw_counts(world, now, world->samples / seconds, counts, seed);
        for (int i = 0; i < world->symbols; i++) {
            uint64_t time = (uint64_t)((second + uniform(seed)) * 1e9);
            struct row row = {.stack = stacks[i],
                              .slice = world->seconds ? row_table_slice(&profile->rows, time) : 0};
            struct value value = {counts[i], counts[i] * periods[i]};
            assert_true(counts[i] == 0 || profile_add(profile, row, value, &err));
        }
    }
    return profile;
}

static struct outcome simulate(struct world world)
{
    uint64_t seed[] = {1};
    struct outcome outcome = {0};
    for (int pair = 0; pair < PAIRS; pair++) {
        uint64_t periods[MOST_SYMBOLS];
        for (int i = 0; i < MOST_SYMBOLS; i++) {
            periods[i] = (uint64_t)(1e6 * exp(world.weight_noise * gaussian(seed)));
        }
        struct profile *profiles[2][MOST_RUNS] = {{0}};
        struct compare_side sides[2];
        for (int side = 0; side < 2; side++) {
            int runs = world.runs[side] ? world.runs[side] : 1;
            for (int run = 0; run < runs; run++) {
                profiles[side][run] = record(&world, side, periods, seed);
            }
            sides[side] =
                (struct compare_side){(const struct profile *const *)profiles[side], (size_t)runs};
        }
        struct comparison *comparison = compare_profiles(sides[0], sides[1]);
        const struct change *planted = comparison_find(comparison, "f0_0", false);
        outcome.any += comparison->changes.items[0].total.significant;
        outcome.planted += planted && planted->total.significant;
        comparison_free(comparison);
        for (int i = 0; i < 2 * MOST_RUNS; i++) {
            profile_free(profiles[i % 2][i / 2]);
        }
    }
    return outcome;
}

static void expect_quiet(const char *what, struct world world)
{
    world.share[0] = world.share[1] = world.share[0] > 0 ? world.share[0] : 0.05;
    int alarms = simulate(world).any;
    print_message("%s: %d of %d pairs flag anything\n", what, alarms, PAIRS);
    assert_in_range(alarms, 0, FALSE_ALARMS_ALLOWED);
}

static void expect_found(const char *what, struct world world)
{
    world.share[0] = 0.05;
    world.share[1] = world.share[1] > 0 ? world.share[1] : 0.08;
    int found = simulate(world).planted;
    print_message("%s: found in %d of %d pairs\n", what, found, PAIRS);
    assert_in_range(found, PAIRS * 95 / 100, PAIRS);
}

static void pairs_from_one_distribution_rarely_flag_anything(void **state)
{
    (void)state;
    expect_quiet("independent", (struct world){.symbols = 300, .samples = 10000});
    expect_quiet("flat", (struct world){.symbols = 300, .samples = 10000, .flat = true});
    expect_quiet("tiny counts", (struct world){.symbols = 300, .samples = 300});
    expect_quiet("unequal periods",
                 (struct world){.symbols = 300, .samples = 3000, .weight_noise = 1.5});
}

static void five_to_eight_percent_is_found(void **state)
{
    (void)state;
    expect_found("independent", (struct world){.symbols = 300, .samples = 10000});
    expect_found("ten seconds", (struct world){.symbols = 300, .samples = 10000, .seconds = 10});
    expect_found(
        "two repeats, which need 30%",
        (struct world){.symbols = 300, .samples = 10000, .runs = {2, 2}, .share = {0, 0.3}});
    expect_found("three repeats", (struct world){.symbols = 300, .samples = 10000, .runs = {3, 3}});
}

static void seconds_that_vary_are_not_a_change(void **state)
{
    (void)state;
    expect_quiet("steady", (struct world){.symbols = 100, .samples = 3000, .seconds = 10});
    expect_quiet(
        "uneven",
        (struct world){.symbols = 100, .samples = 5000, .seconds = 10, .second_noise = 0.3});
    expect_quiet("bursts", (struct world){
                               .symbols = 100, .samples = 5000, .seconds = 5, .second_noise = 1.5});
}

static void runs_that_vary_are_not_a_change(void **state)
{
    (void)state;
    expect_quiet("steady", (struct world){.symbols = 100, .samples = 3000, .runs = {3, 3}});
    expect_quiet("a little",
                 (struct world){.symbols = 100, .samples = 5000, .runs = {3, 3}, .run_noise = 0.1});
    expect_quiet("two runs",
                 (struct world){.symbols = 100, .samples = 5000, .runs = {2, 2}, .run_noise = 0.2});
    expect_quiet("one noisy side", (struct world){.symbols = 100,
                                                  .samples = 5000,
                                                  .runs = {3, 3},
                                                  .run_noise = 0.2,
                                                  .calm_before = true});
    expect_quiet("one against four",
                 (struct world){.symbols = 100, .samples = 5000, .runs = {1, 4}, .run_noise = 0.2});
    expect_quiet("one noisy symbol", (struct world){.symbols = 100,
                                                    .samples = 5000,
                                                    .runs = {3, 3},
                                                    .share = {0.2},
                                                    .run_noise = 0.2,
                                                    .noisy_symbols = 1});
    expect_quiet("one noisy symbol, two runs", (struct world){.symbols = 300,
                                                              .samples = 3000,
                                                              .runs = {2, 2},
                                                              .share = {0.3},
                                                              .run_noise = 0.3,
                                                              .noisy_symbols = 1});
    expect_quiet("chains of callers", (struct world){.symbols = 3,
                                                     .samples = 5000,
                                                     .runs = {3, 3},
                                                     .share = {0.3},
                                                     .run_noise = 0.1,
                                                     .callers = 10});
}

static void a_change_stands_out_from_runs_that_vary(void **state)
{
    (void)state;
    expect_found(
        "five noisy repeats",
        (struct world){
            .symbols = 100, .samples = 5000, .runs = {5, 5}, .share = {0, 0.12}, .run_noise = 0.1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_from_one_distribution_rarely_flag_anything),
        cmocka_unit_test(five_to_eight_percent_is_found),
        cmocka_unit_test(seconds_that_vary_are_not_a_change),
        cmocka_unit_test(runs_that_vary_are_not_a_change),
        cmocka_unit_test(a_change_stands_out_from_runs_that_vary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
