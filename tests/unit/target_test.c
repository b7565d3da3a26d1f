#include "collector/perf/target.h"
#include "tests/support/unit.h"

enum {
    OLD_EVENT = 100,
    NEW_EVENT = 200,
};

static bool admits(struct target *target, uint64_t event, pid_t tid, int cpu)
{
    struct perf_record sample = {
        .kind = RECORD_SAMPLE, .id = event, .pid = 1, .tid = tid, .cpu = cpu};
    return target_admits(target, &sample);
}

static void check_replacement(bool by_thread)
{
    struct attachment attachments[] = {{.first_id = OLD_EVENT}, {.first_id = NEW_EVENT}};
    struct event_set events = {.attachments = {.items = attachments, .count = 2}};
    struct process_table processes;
    process_table_construct(&processes, NULL, false);
    struct target target = {
        .events = &events, .processes = &processes, .cgroup = -1, .by_thread = by_thread};

    assert_true(admits(&target, OLD_EVENT, 1, 0));
    assert_true(admits(&target, NEW_EVENT, 1, 0));
    assert_false(admits(&target, OLD_EVENT, 1, 0));
    assert_int_equal(admits(&target, OLD_EVENT, 2, 0), by_thread);
    assert_int_equal(admits(&target, OLD_EVENT, 1, 255), !by_thread);
    assert_int_equal(target.repeats, 2);
    target_destruct(&target);
    process_table_destruct(&processes);
}

static void a_thread_counts_under_its_newest_events_alone(void **state)
{
    (void)state;
    check_replacement(true);
}

static void a_cpu_counts_under_its_newest_event_alone(void **state)
{
    (void)state;
    check_replacement(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_counts_under_its_newest_events_alone),
        cmocka_unit_test(a_cpu_counts_under_its_newest_event_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
