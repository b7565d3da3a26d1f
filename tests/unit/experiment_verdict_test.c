/* Verdicts on seeded runs, taken in the order that a real experiment takes them. */
#include "harness/plan/ladder_setup.h"
#include "harness/results/reconcile.h"
#include "harness/results/schedule.h"
#include "harness/results/summary.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRIALS = 4000
};

/* All on logarithms. */
struct machine {
    double noise;
    double drift;  /* from one run to the next */
    double wander; /* the size of a random walk's steps */
    double gain;   /* of the second step */
};

struct tally {
    double significant; /* shares of the trials */
    double covered;
    double smallest; /* the mean, in percent */
};

static double normal(unsigned short seed[3])
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static void add_run(struct step_result *result, long round, double rate, const char *boot)
{
    struct run run = {.round = round, .sitting = 1, .figures = {[FIGURE_RATE] = rate}};
    snprintf(run.boot, sizeof run.boot, "%s", boot);
    ARRAY_PUSH(result->measured.runs, run);
}

static struct gain measure(const struct schedule *schedule, struct step_result *steps,
                           struct machine machine, unsigned short seed[3])
{
    steps[0].measured.runs.count = steps[1].measured.runs.count = 0;
    double level = log(100000);
    for (size_t i = 0; i < schedule->turns.count; i++) {
        const struct turn *turn = &schedule->turns.items[i];
        level += machine.drift + machine.wander * normal(seed);
        double own = (turn->participants.items[0].result == &steps[1] ? machine.gain : 0) +
                     machine.noise * normal(seed);
        if (turn->round != PROFILED_ROUND) {
            add_run(turn->participants.items[0].result, turn->round, exp(level + own), "boot");
        }
    }
    return summary_gain(&steps[0], &steps[1], FIGURE_RATE);
}

static struct tally simulate(int repeats, struct machine machine)
{
    struct error err;
    struct cpu_list cpus = {0};
    assert_true(cpu_list_parse(&cpus, "0-1", &err));
    char *text =
        string_format("[experiment]\nmethod = runs\nrepeats = %d\n[step A]\n[step B]\n", repeats);
    struct plan *plan = plan_parse("plan.ini", text, strlen(text), &err);
    struct ladder *ladder = ladder_new(plan, &cpus, false, &err);
    struct results *results = results_new();
    assert_true(results_reconcile(results, ladder, &err));
    struct schedule schedule = schedule_make(ladder, results);

    unsigned short seed[3] = {1, 2, (unsigned short)repeats};
    double truth = 100 * expm1(machine.gain);
    struct tally tally = {0};
    for (int i = 0; i < TRIALS; i++) {
        struct gain gain = measure(&schedule, results->steps.items, machine, seed);
        tally.significant += gain.significant == ANSWER_YES ? 1.0 / TRIALS : 0;
        tally.covered +=
            gain.interval.low <= truth && truth <= gain.interval.high ? 1.0 / TRIALS : 0;
        tally.smallest += gain.smallest / TRIALS;
    }
    print_message("%d repeats: %.2f%% significant\n", repeats, 100 * tally.significant);
    schedule_release(&schedule);
    results_free(results);
    ladder_free(ladder);
    plan_free(plan);
    free(text);
    cpu_list_release(&cpus);
    return tally;
}

/* The bounds are three standard errors of so many trials. */
static void identical_steps_are_significant_one_time_in_twenty(void **state)
{
    (void)state;
    const int repeats[] = {2, 3, 5, 10};
    for (size_t i = 0; i < COUNT_OF(repeats); i++) {
        struct tally tally = simulate(repeats[i], (struct machine){.noise = 0.05});
        assert_true(tally.significant > 0.04 && tally.significant < 0.06);
    }
}

static void drift_does_not_pass_for_gain(void **state)
{
    (void)state;
    assert_true(simulate(5, (struct machine){.noise = 0.005, .drift = 0.02}).significant < 0.05);
    assert_true(simulate(5, (struct machine){.noise = 0.005, .wander = 0.03}).significant < 0.06);
}

static void a_real_gain_is_found_and_lies_in_its_interval(void **state)
{
    (void)state;
    struct tally tally = simulate(5, (struct machine){.noise = 0.02, .gain = 0.1});
    assert_true(tally.significant > 0.99);
    assert_true(tally.covered > 0.94 && tally.covered < 0.96);
}

static void the_smallest_detectable_gain_is_seen_about_half_the_time(void **state)
{
    (void)state;
    double smallest = simulate(10, (struct machine){.noise = 0.02}).smallest;
    struct tally tally =
        simulate(10, (struct machine){.noise = 0.02, .gain = log1p(smallest / 100)});
    assert_true(tally.significant > 0.44 && tally.significant < 0.56);
}

static struct gain gain_of(const double *before, const double *after, const char *boot)
{
    struct step_result steps[2] = {0};
    for (long i = 0; i < 3; i++) {
        add_run(&steps[0], i + 1, before[i], "first");
        add_run(&steps[1], i + 1, after[i], boot);
    }
    struct gain gain = summary_gain(&steps[0], &steps[1], FIGURE_RATE);
    step_result_release(&steps[0]);
    step_result_release(&steps[1]);
    return gain;
}

static void a_gain_across_a_reboot_has_no_verdict(void **state)
{
    (void)state;
    const double before[] = {100, 200, 400};
    const double after[] = {151, 300, 601};
    assert_int_equal(gain_of(before, after, "first").significant, ANSWER_YES);
    struct gain gain = gain_of(before, after, "second");
    assert_int_equal(gain.significant, ANSWER_UNKNOWN);
    assert_true(fabs(gain.percent - 50) < 1e-9 && isnan(gain.smallest));
}

static void runs_without_noise_are_judged_by_their_difference(void **state)
{
    (void)state;
    const double hundred[] = {100, 100, 100};
    const double more[] = {200, 200, 200};
    assert_int_equal(gain_of(hundred, hundred, "first").significant, ANSWER_NO);
    assert_int_equal(gain_of(hundred, more, "first").significant, ANSWER_YES);
}

static enum limit limit_of(double server, double load, const char *busy_poll)
{
    struct step_result result = {.settings = json_pack("{ss}", "busy_poll", busy_poll)};
    add_run(&result, 1, 1000, "boot");
    result.measured.runs.items[0].figures[FIGURE_SERVER_BUSY] = server;
    result.measured.runs.items[0].figures[FIGURE_LOAD_BUSY] = load;
    enum limit limit = summary_limit(&result);
    step_result_release(&result);
    return limit;
}

static void the_limit_is_the_side_without_time_to_spare(void **state)
{
    (void)state;
    assert_int_equal(limit_of(99, 60, "off"), LIMIT_SERVER);
    assert_int_equal(limit_of(60, 99, "off"), LIMIT_LOAD);
    assert_int_equal(limit_of(99, 99, "off"), LIMIT_BOTH);
    assert_int_equal(limit_of(99, 99, "50"), LIMIT_LOAD);
    assert_int_equal(limit_of(40, 40, "off"), LIMIT_NEITHER);
}

static void cpu_time_is_compared_only_with_its_own_kind(void **state)
{
    (void)state;
    struct step_result steps[2] = {0};
    for (int i = 0; i < 2; i++) {
        add_run(&steps[i], 1, 1000, "boot");
        steps[i].measured.runs.items[0].by_process = i == 1;
        steps[i].measured.runs.items[0].figures[FIGURE_CPU] = i == 1 ? 8 : 10;
        steps[i].measured.runs.items[0].figures[FIGURE_PROCESS_CPU] = 8;
    }
    assert_true(summary_gain(&steps[0], &steps[1], FIGURE_CPU).percent == 0);
    step_result_release(&steps[0]);
    step_result_release(&steps[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identical_steps_are_significant_one_time_in_twenty),
        cmocka_unit_test(drift_does_not_pass_for_gain),
        cmocka_unit_test(a_real_gain_is_found_and_lies_in_its_interval),
        cmocka_unit_test(the_smallest_detectable_gain_is_seen_about_half_the_time),
        cmocka_unit_test(a_gain_across_a_reboot_has_no_verdict),
        cmocka_unit_test(runs_without_noise_are_judged_by_their_difference),
        cmocka_unit_test(the_limit_is_the_side_without_time_to_spare),
        cmocka_unit_test(cpu_time_is_compared_only_with_its_own_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
