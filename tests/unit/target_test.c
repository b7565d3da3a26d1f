/* Which records a target admits, and how it follows its threads. */
#include "collector/host/clock.h"
#include "collector/perf/target.h"
#include "tests/support/unit.h"

enum {
    OLD_EVENT = 100,
    NEW_EVENT = 200,
};

static bool admits(struct target *target, uint64_t event, pid_t tid, int cpu)
{
    struct perf_record sample = {
        .kind = RECORD_SAMPLE, .id = event, .pid = 1, .tid = tid, .cpu = cpu, .sample.period = 7};
    return target_admits(target, &sample);
}

static void check_replacement(bool by_thread)
{
    struct attachment attachments[] = {{.first_ids = {OLD_EVENT}}, {.first_ids = {NEW_EVENT}}};
    struct event_set events = {.attachments = {.items = attachments, .count = 2}};
    struct target target = {.kind = by_thread ? TARGET_PIDS : TARGET_CPUS,
                            .events = &events,
                            .cgroup = -1,
                            .by_thread = by_thread};

    assert_true(admits(&target, OLD_EVENT, 1, 0));
    assert_true(admits(&target, NEW_EVENT, 1, 0));
    assert_false(admits(&target, OLD_EVENT, 1, 0));
    assert_int_equal(admits(&target, OLD_EVENT, 2, 0), by_thread);
    assert_int_equal(admits(&target, OLD_EVENT, 1, 255), !by_thread);
    assert_int_equal(target.duplicate_weights[0], 2 * 7);
    target_destruct(&target);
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

static void a_sample_that_repeats_the_last_ones_id_and_time_is_dropped(void **state)
{
    (void)state;
    struct attachment attachments[] = {{.first_ids = {OLD_EVENT}}, {.first_ids = {NEW_EVENT}}};
    struct event_set events = {.attachments = {.items = attachments, .count = 2}};
    struct target target = {
        .kind = TARGET_PIDS, .events = &events, .cgroup = -1, .by_thread = true};
    struct perf_record sample = {
        .kind = RECORD_SAMPLE, .id = NEW_EVENT, .time = 5, .pid = 1, .tid = 1};
    assert_true(target_admits(&target, &sample));
    assert_false(target_admits(&target, &sample));
    sample.time++;
    assert_true(target_admits(&target, &sample));
    sample.id = OLD_EVENT + 1;
    sample.event = 1;
    assert_true(target_admits(&target, &sample));
    target_destruct(&target);
}

static bool fork_process(struct target *target, pid_t parent, pid_t child, uint64_t time)
{
    struct perf_record record = {
        .kind = RECORD_FORK, .time = time, .pid = child, .tid = child, .parent = {parent, parent}};
    return target_admits(target, &record);
}

static void exit_thread(struct target *target, pid_t pid, pid_t tid, uint64_t time)
{
    struct perf_record record = {.kind = RECORD_EXIT, .time = time, .pid = pid, .tid = tid};
    assert_true(target_admits(target, &record));
}

static bool keeps_samples_of(struct target *target, pid_t pid, pid_t tid)
{
    struct perf_record sample = {.kind = RECORD_SAMPLE, .pid = pid, .tid = tid};
    return target_admits(target, &sample);
}

static void on_whole_cpus_only_the_pids_and_their_children_count(void **state)
{
    (void)state;
    struct event_set events = {0};
    struct target target = {.kind = TARGET_PIDS, .events = &events, .cgroup = -1};
    target_threads_add(&target.threads, 10, 10);
    assert_true(fork_process(&target, 10, 11, 1));
    assert_false(fork_process(&target, 20, 21, 2));
    assert_true(keeps_samples_of(&target, 10, 10));
    assert_true(keeps_samples_of(&target, 11, 11));
    assert_false(keeps_samples_of(&target, 20, 20));
    assert_false(keeps_samples_of(&target, 21, 21));

    exit_thread(&target, 11, 11, 3);
    assert_false(fork_process(&target, 20, 11, 4));
    assert_false(keeps_samples_of(&target, 11, 11));
    target_destruct(&target);
}

static void exited_threads_are_forgotten_but_not_the_leader_of_a_live_one(void **state)
{
    (void)state;
    struct event_set events = {0};
    struct target target = {.kind = TARGET_PIDS, .events = &events, .cgroup = -1};
    target_threads_add(&target.threads, 10, 11);
    exit_thread(&target, 10, 10, 1);
    for (pid_t pid = 100; pid < 50100; pid++) {
        assert_true(fork_process(&target, 10, pid, (uint64_t)pid * MILLISECOND_NS));
        exit_thread(&target, pid, pid, (uint64_t)pid * MILLISECOND_NS);
    }
    assert_in_range(target.threads.list.count, 1000, 2100);
    assert_true(keeps_samples_of(&target, 10, 11));
    target_destruct(&target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_counts_under_its_newest_events_alone),
        cmocka_unit_test(a_cpu_counts_under_its_newest_event_alone),
        cmocka_unit_test(a_sample_that_repeats_the_last_ones_id_and_time_is_dropped),
        cmocka_unit_test(on_whole_cpus_only_the_pids_and_their_children_count),
        cmocka_unit_test(exited_threads_are_forgotten_but_not_the_leader_of_a_live_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
