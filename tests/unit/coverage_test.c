/* How much time is said to be missing, and what is blamed. */
#include "collector/coverage/coverage.h"
#include "collector/host/clock.h"
#include "collector/perf/period.h"
#include "tests/support/unit.h"

#include <math.h>

#define MS MILLISECOND_NS

static struct sampled_event clock_event(void)
{
    struct sampled_event event = event_cpu_clock();
    event.type.frequency = 1000;
    event.attr.sample_period = MS;
    return event;
}

/* One thread that used ten seconds. */
static struct time_account ten_seconds(void)
{
    return (struct time_account){.mode = SAMPLING_THREADS,
                                 .cpus = 2,
                                 .used = {[LEDGER_SAMPLED] = {10000 * MS, 6000 * MS}},
                                 .busy_ns = 10000 * MS,
                                 .running_ns = 10000 * MS,
                                 .count = 10000 * MS,
                                 .live_threads = 1};
}

static struct coverage measure(struct time_account account, struct sampled_event event,
                               uint64_t samples)
{
    return coverage_measure(&account, &event, (struct value){samples, samples * MS});
}

static void assert_gap(struct coverage coverage, enum gap gap, long milliseconds)
{
    assert_true(coverage_falls_short(&coverage));
    for (int i = 0; i < GAPS; i++) {
        assert_int_equal(lround(coverage.gaps_ns[i] / 1e6), i == (int)gap ? milliseconds : 0);
    }
}

static void assert_whole(struct coverage coverage)
{
    assert_false(coverage_falls_short(&coverage));
}

static void up_to_two_percent_may_be_missing(void **state)
{
    (void)state;
    assert_whole(measure(ten_seconds(), clock_event(), 9810));
    assert_gap(measure(ten_seconds(), clock_event(), 9790), GAP_DROPPED_TICKS, 210);
}

static void short_threads_are_blamed_only_if_there_were_enough(void **state)
{
    (void)state;
    struct time_account account = ten_seconds();
    account.exits = 40;
    assert_gap(measure(account, clock_event(), 7000), GAP_DROPPED_TICKS, 3000);
    account.exits = 6000;
    assert_gap(measure(account, clock_event(), 7000), GAP_SHORT_THREADS, 3000);
}

static void stolen_time_is_not_missing(void **state)
{
    (void)state;
    struct time_account account = ten_seconds();
    account.steal_ns = 3000 * MS;
    account.used[LEDGER_SAMPLED].total = 7000 * MS;
    assert_whole(measure(account, clock_event(), 7000));
    account.mode = SAMPLING_CGROUP;
    account.used[LEDGER_SAMPLED] = (struct cpu_time){0};
    assert_whole(measure(account, clock_event(), 6500));
}

static void user_samples_are_set_against_user_time(void **state)
{
    (void)state;
    struct sampled_event event = clock_event();
    event.attr.exclude_kernel = 1;
    struct time_account account = ten_seconds();
    assert_whole(measure(account, event, 5000));
    account.exits = 6000;
    assert_whole(measure(account, event, 5900));
    assert_gap(measure(account, event, 5700), GAP_SHORT_THREADS, 300);
    assert_gap(measure(account, event, 5000), GAP_SHORT_THREADS, 1000);
}

static void a_counter_that_was_shared_covers_the_time_that_it_ran(void **state)
{
    (void)state;
    struct sampled_event event = event_cycles();
    event.type.frequency = 1000;
    event.attr.sample_period = MS;
    struct time_account account = ten_seconds();
    account.running_ns = account.count = 5000 * MS;
    assert_gap(measure(account, event, 5000), GAP_SHARED_COUNTER, 5000);
}

static void no_more_samples_are_lost_than_were_due(void **state)
{
    (void)state;
    struct time_account account = ten_seconds();
    account.lost_records = 3000;
    assert_int_equal(measure(account, clock_event(), 9000).lost_samples, 1000);
    assert_gap(measure(account, clock_event(), 9000), GAP_LOST, 1000);
    assert_int_equal(measure(account, clock_event(), 5000).lost_samples, 3000);
}

static void every_period_is_near_its_frequency_and_off_the_beat(void **state)
{
    (void)state;
    for (uint32_t frequency = 1; frequency < 1900; frequency++) {
        uint64_t period = period_off_beat_ns(frequency);
        assert_in_range(period * frequency, 1006 * MS, 1020 * MS);
        assert_in_range(period % MS, 5000, MS - 5000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(up_to_two_percent_may_be_missing),
        cmocka_unit_test(short_threads_are_blamed_only_if_there_were_enough),
        cmocka_unit_test(stolen_time_is_not_missing),
        cmocka_unit_test(user_samples_are_set_against_user_time),
        cmocka_unit_test(a_counter_that_was_shared_covers_the_time_that_it_ran),
        cmocka_unit_test(no_more_samples_are_lost_than_were_due),
        cmocka_unit_test(every_period_is_near_its_frequency_and_off_the_beat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
