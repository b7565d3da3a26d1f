/* The log of times, as the tally feeds it. */
#include "collector/stacks/tally.h"
#include "model/frame.h"
#include "tests/support/unit.h"

#include <math.h>

static const uint64_t MS = 1000000;
static const uint64_t START = 5000000000;

static struct unwound_sample sample_at(struct tally *tally, uint64_t time_ns, uint64_t weight)
{
    struct raw_stack stack =
        raw_stacks_push_label(&tally->stacks, RAW_STACK_EMPTY, RAW_COMMAND, "loom");
    return (struct unwound_sample){
        .time_ns = time_ns, .weight = weight, .stack = stack, .pid = 7, .tid = 8};
}

static const char *leaf_label(const struct tally *tally, const struct log_entry *entry)
{
    struct raw_frame leaf = raw_stacks_leaf(&tally->stacks, (struct raw_stack){entry->stack});
    return tally->stacks.labels.strings.items[leaf.address].bytes;
}

static void wall_time_splits_a_wait_at_its_wake_up(void **state)
{
    (void)state;
    struct tally tally = {.start_ns = START, .wall = true};
    struct timed_wait wait = {.sample = sample_at(&tally, START + 100 * MS, 53 * MS),
                              .woken_ns = START + 150 * MS};
    wait.waker = (struct raw_waker){.stack = wait.sample.stack, .tid = 9, .outside = true};
    tally_add_wait(&tally, &wait);

    const struct log_entry *entries = tally.log.entries.items;
    assert_int_equal(tally.log.entries.count, 2);
    assert_string_equal(leaf_label(&tally, &entries[0]), MARKER_BLOCKED);
    assert_int_equal(entries[0].duration_ns, 50 * MS);
    assert_int_equal(time_log_waker(&tally.log, entries[0].waker).tid, 9);
    assert_int_equal(time_log_waker(&tally.log, entries[0].waker).flags, WAKER_OUTSIDE);
    assert_string_equal(leaf_label(&tally, &entries[1]), MARKER_RUNNABLE);
    assert_int_equal(entries[1].time_ns, 150 * MS);
    assert_int_equal(entries[1].marks, ENTRY_WAIT | ENTRY_CONTINUES);
    assert_int_equal(tally.rows.table.columns[0].total.samples, 2);
    assert_int_equal(tally.rows.table.columns[0].total.weight, 53 * MS);
    assert_int_equal(row_table_value(&tally.rows.table, 0, 0).weight, 25 * MS);
    tally_release(&tally);
}

static void time_before_the_start_is_left_out_and_marked(void **state)
{
    (void)state;
    struct tally tally = {.start_ns = START};
    tally_add_wait(&tally,
                   &(struct timed_wait){.sample = sample_at(&tally, START - 30 * MS, 40 * MS)});
    assert_int_equal(tally.log.entries.items[0].duration_ns, 10 * MS);
    assert_int_equal(tally.log.entries.items[0].marks, ENTRY_WAIT | ENTRY_BEGAN_EARLIER);
    assert_int_equal(tally.rows.table.columns[0].total.weight, 10 * MS);
    tally_release(&tally);
}

static void a_sampled_wait_weighs_more_than_it_lasted(void **state)
{
    (void)state;
    struct tally tally = {.start_ns = START};
    tally_add_wait(&tally, &(struct timed_wait){.sample = sample_at(&tally, START + MS, MS),
                                                .end_ns = START + MS + 4000});
    assert_int_equal(tally.log.entries.items[0].duration_ns, 4000);
    assert_int_equal(tally.rows.table.columns[0].total.weight, MS);
    tally_release(&tally);
}

static void a_full_log_keeps_the_long_waits_and_stands_for_the_rest(void **state)
{
    (void)state;
    enum {
        WAITS = 5 * TIME_LOG_LIMIT,
        LONG_EVERY = 10000
    };
    struct tally tally = {.start_ns = START};
    uint64_t total = 0;
    for (uint64_t i = 0; i < WAITS; i++) {
        uint64_t length = i % LONG_EVERY == 0 ? 50 * MS : 1000 * (1 + i % 97);
        tally_add_wait(&tally,
                       &(struct timed_wait){.sample = sample_at(&tally, START + total, length)});
        total += length;
    }
    assert_int_equal(tally.rows.table.columns[0].total.weight, total);
    assert_in_range(tally.log.entries.count, TIME_LOG_LIMIT / 3, TIME_LOG_LIMIT);
    size_t long_waits = 0;
    double estimate = 0;
    for (size_t i = 0; i < tally.log.entries.count; i++) {
        const struct log_entry *entry = &tally.log.entries.items[i];
        long_waits += entry->duration_ns == 50 * MS;
        estimate += (double)entry->weight * time_log_multiple(&tally.log, entry);
    }
    assert_int_equal(long_waits, WAITS / LONG_EVERY);
    assert_true(fabs(estimate / (double)total - 1) < 0.01);
    tally_release(&tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wall_time_splits_a_wait_at_its_wake_up),
        cmocka_unit_test(time_before_the_start_is_left_out_and_marked),
        cmocka_unit_test(a_sampled_wait_weighs_more_than_it_lasted),
        cmocka_unit_test(a_full_log_keeps_the_long_waits_and_stands_for_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
