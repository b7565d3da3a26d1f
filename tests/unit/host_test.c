/* From two readings of a host's counters, through a profile's facts, to what is said of them. */
#include "analyzer/doctor/doctor.h"
#include "analyzer/softirq/measure.h"
#include "collector/host/counters.h"
#include "collector/host/cpu_history.h"
#include "collector/host/describe.h"
#include "collector/host/meter.h"
#include "collector/perf/softirq_trace.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND UINT64_C(1000000)

static struct host_counters *read_saved(const char *root)
{
    struct host_files files = {.root = root};
    struct host_counters *counters = memory_new(1, sizeof *counters);
    counters->network_file = -1;
    host_counters_parse(counters, &files);
    device_list_parse(&counters->network, host_read(&files, "proc/net/dev"));
    host_files_release(&files);
    assert_int_equal(counters->cpus.count, 2);
    return counters;
}

/* The readings are ten seconds apart. CPU 1 is offline, and some counts wrap. */
static struct profile *described(const char *cpu_list)
{
    struct cpu_list cpus = {0};
    struct error err;
    assert_true(cpu_list_parse(&cpus, cpu_list, &err));
    struct host_counters *before = read_saved("fixtures/hosts/counters/before");
    struct host_counters *after = read_saved("fixtures/hosts/counters/after");
    struct profile *profile = profile_new();
    host_describe_identity(&profile->facts);
    host_describe(before, after, &cpus, &profile->facts);
    profile->origin.whole_cpus = (uint32_t)cpus.cpus.count;
    host_counters_free(before);
    host_counters_free(after);
    cpu_list_release(&cpus);
    return profile;
}

static void add_samples(struct profile *profile, const char *frames, uint64_t samples)
{
    char *copy = string_copy(frames);
    uint32_t stack = STACK_EMPTY;
    for (char *rest = copy; rest;) {
        uint32_t frame = profile_named_frame(profile, strsep(&rest, " "), FRAME_KERNEL);
        stack = profile_stack(profile, stack, frame);
    }
    free(copy);
    struct error err;
    struct row row = {.stack = stack};
    assert_true(profile_add(profile, row, (struct value){samples, samples * MILLISECOND}, &err));
}

/* CPU 0, whose softirqs took 13% of the time by /proc/stat. */
static struct profile *sampled(uint64_t in_softirqs, uint64_t lost, const char *accounting)
{
    struct profile *profile = described("0");
    profile->events[0] = (struct event){"cpu-clock", EVENT_CLOCK, unit_named("nanoseconds"), 1000};
    profile->origin.duration_ns = 10000 * MILLISECOND;
    profile->quality.lost = lost;
    facts_set(&profile->facts, FACT_IRQ_TIME_ACCOUNTING, accounting);
    add_samples(profile, "handle_softirqs net_rx_action ena_io_poll", in_softirqs);
    add_samples(profile, "do_syscall_64", 10000 - lost - in_softirqs);
    return profile;
}

static bool explains(const struct profile *profile, const char *words)
{
    struct softirq_breakdown breakdown = softirq_breakdown_measure(profile);
    bool found = false;
    for (size_t i = 0; i < breakdown.explanations.count; i++) {
        found |= strstr(breakdown.explanations.items[i], words) != NULL;
    }
    softirq_breakdown_release(&breakdown);
    return found;
}

static void facts_are_the_change_in_each_counter(void **state)
{
    (void)state;
    struct profile *profile = described("0,2");
    assert_string_equal(facts_get(&profile->facts, "counters.cpu0"),
                        "user=300 system=200 idle=360 softirq=130 steal=10 interrupts=9500 "
                        "packets=65536 squeezed=3 TIMER=2500 NET_RX=7000");
    assert_string_equal(facts_get(&profile->facts, "counters.cpu2"),
                        "idle=1000 interrupts=47 dropped=16 TIMER=40");
    assert_string_equal(facts_get(&profile->facts, "counters.interrupt.24"),
                        "7000 PCI-MSI 81921-edge eth0-Tx-Rx-0");
    assert_string_equal(facts_get(&profile->facts, "counters.interrupt.25"),
                        "7 PCI-MSI 65536-edge nvme0q1");
    assert_string_equal(facts_get(&profile->facts, "counters.device.eth0"),
                        "received=65536 sent=60000 dropped=2");
    assert_null(facts_get(&profile->facts, "counters.device.lo"));
    assert_string_equal(facts_get(&profile->facts, FACT_CONTEXT_SWITCHES), "6000");
    profile_free(profile);
}

static void only_the_sampled_cpus_are_counted(void **state)
{
    (void)state;
    struct profile *profile = described("2");
    assert_null(facts_get(&profile->facts, "counters.cpu0"));
    assert_null(facts_get(&profile->facts, "counters.interrupt.24"));
    assert_string_equal(facts_get(&profile->facts, "counters.interrupt.LOC"),
                        "40 Local timer interrupts");
    profile_free(profile);
}

static void busy_time_is_all_but_idle_time(void **state)
{
    (void)state;
    struct host_counters *before = read_saved("fixtures/hosts/counters/before");
    struct host_counters *after = read_saved("fixtures/hosts/counters/after");
    after->time_ns = 10000 * MILLISECOND;
    assert_int_equal(host_busy_ns(before, after, NULL), 6400 * MILLISECOND);
    host_counters_free(before);
    host_counters_free(after);
}

/* CPU 0 spends each second 30% in user code, 10% niced, 5% in softirqs and 55% idle. */
static struct host_counters *reading_at(uint64_t seconds)
{
    struct host_counters *reading = memory_new(1, sizeof *reading);
    *reading = (struct host_counters){.time_ns = seconds * 1000 * MILLISECOND, .network_file = -1};
    ARRAY_PUSH(reading->cpus, {0,
                               {[COUNTER_USER] = 30 * seconds,
                                [COUNTER_NICE] = 10 * seconds,
                                [COUNTER_SOFTIRQ] = 5 * seconds,
                                [COUNTER_IDLE] = 55 * seconds}});
    ARRAY_PUSH(reading->cpus, {1, {[COUNTER_SYSTEM] = 100 * seconds}});
    return reading;
}

static void a_long_timeline_is_bounded_and_keeps_all_its_time(void **state)
{
    (void)state;
    struct cpu_list cpus = {0};
    ARRAY_PUSH(cpus.cpus, 0);
    struct cpu_history history = cpu_history_start(&cpus, reading_at(7));
    for (uint64_t second = 8; second < 3007; second++) {
        if (second * 1000 * MILLISECOND >= history.due_ns) {
            cpu_history_add(&history, reading_at(second));
        }
    }
    struct facts facts = {0};
    cpu_history_cut(&history, reading_at(3007), &facts);
    struct cpu_timeline timeline = cpu_timeline_load(&facts);
    assert_int_equal(timeline.intervals.count, 375);
    for (size_t i = 0; i < timeline.intervals.count; i++) {
        struct cpu_interval expected = {8000 * (i + 1), {320, 0, 40, 0, 440, 0}};
        assert_memory_equal(&timeline.intervals.items[i], &expected, sizeof expected);
    }
    cpu_timeline_release(&timeline);

    cpu_history_cut(&history, reading_at(3008), &facts);
    assert_string_equal(facts_get(&facts, FACT_CPU_TIMELINE), "1000:40,0,5,0,55,0");
    facts_release(&facts);
    cpu_history_release(&history);
    cpu_list_release(&cpus);
}

static void a_malformed_timeline_is_empty(void **state)
{
    (void)state;
    const char *values[] = {"5:1,2,3", "5:1,2,3,4,5,6 5:1,2,3,4,5,6", "5:1,2,3,4,5,-6", "x"};
    struct facts facts = {0};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        facts_set(&facts, FACT_CPU_TIMELINE, values[i]);
        assert_int_equal(cpu_timeline_load(&facts).intervals.count, 0);
    }
    facts_release(&facts);
}

static void samples_stand_beside_the_counters(void **state)
{
    (void)state;
    struct profile *profile = sampled(2600, 0, "n");
    struct softirq_breakdown breakdown = softirq_breakdown_measure(profile);
    const struct softirq_line *lines = breakdown.lines.items;
    assert_float_equal(lines[0].time_share, 26, 1e-4);
    assert_float_equal(lines[0].stat_share, 13, 1e-4);
    assert_string_equal(lines[2].function, "net_rx_action");
    assert_int_equal(lround(lines[2].runs), 7000);
    assert_int_equal(lround(lines[2].packet_ns), lround(2.6e9 / 65536));
    assert_true(explains(profile, "eth0: 65,536 received, 60,000 sent, 2 dropped"));
    assert_true(explains(profile, "9,500 in 10.0 s. The most: 7,000 from 24 (eth0-Tx-Rx-0)"));
    assert_true(explains(profile, "left work undone: 3"));
    softirq_breakdown_release(&breakdown);
    profile_free(profile);
}

static void a_gap_is_explained_and_noise_is_not(void **state)
{
    (void)state;
    static const struct {
        uint64_t samples;
        uint64_t lost;
        const char *accounting;
        uint32_t whole_cpus;
        const char *words;
    } cases[] = {
        {1350, 0, "n", 1, "agree"},
        {650, 5000, "n", 1, "agree"},
        {2600, 0, "n", 1, "26.0% of the time by sampling and 13.0% by /proc/stat"},
        {2600, 0, "n", 1, "lacks CONFIG_IRQ_TIME_ACCOUNTING"},
        {2600, 0, "y", 1, "has CONFIG_IRQ_TIME_ACCOUNTING"},
        {500, 0, "n", 0, "record with --cpu or --all"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile *profile = sampled(cases[i].samples, cases[i].lost, cases[i].accounting);
        profile->origin.whole_cpus = cases[i].whole_cpus;
        assert_true(explains(profile, cases[i].words));
        profile_free(profile);
    }
}

static void a_profile_lends_a_command_only_its_devices_quoted_name(void **state)
{
    (void)state;
    struct profile *profile = described("0");
    facts_set(&profile->facts, "network.enter", "reboot; ");
    facts_set(&profile->facts, FACT_DEVICE "a;b", "received=999999");
    add_samples(profile, "__qdisc_run", 100);
    struct check_list list = {0};
    doctor_check_profile(&list, profile, NULL);
    assert_string_equal(list.checks.items[0].command,
                        "sudo tc qdisc replace dev 'a;b' root noqueue");
    check_list_release(&list);
    profile_free(profile);
}

static void the_top_finding_must_be_over_five_percent(void **state)
{
    (void)state;
    struct profile *profile = profile_new();
    struct text line = {0};
    add_samples(profile, "do_syscall_64", 900);
    add_samples(profile, "__secure_computing", 50);
    add_samples(profile, "nf_hook_slow", 50);
    assert_false(doctor_top_finding(profile, &line));
    add_samples(profile, "nf_hook_slow", 1);
    assert_true(doctor_top_finding(profile, &line));
    assert_non_null(strstr(text_string(&line), "(netfilter): 5.1% of the samples"));
    text_release(&line);
    profile_free(profile);
}

static void a_run_counts_only_from_its_own_entry(void **state)
{
    (void)state;
    struct softirq_timer timer = {0};
    softirq_timer_exit(&timer, SOFTIRQ_NET_RX, 10);
    softirq_timer_enter(&timer, SOFTIRQ_TIMER, 20);
    softirq_timer_exit(&timer, SOFTIRQ_NET_RX, 30);
    static const uint64_t lengths_ns[] = {999, 1000, 1999, 2000, 60000 * MILLISECOND};
    for (size_t i = 0; i < COUNT_OF(lengths_ns); i++) {
        softirq_timer_enter(&timer, SOFTIRQ_NET_RX, 100);
        softirq_timer_exit(&timer, SOFTIRQ_NET_RX, 100 + lengths_ns[i]);
    }
    const struct softirq_runs *runs = &timer.vectors[SOFTIRQ_NET_RX];
    uint64_t histogram[RUN_TIME_BUCKETS] = {1, 2, 1, [RUN_TIME_BUCKETS - 1] = 1};
    assert_memory_equal(runs->histogram, histogram, sizeof histogram);
    assert_int_equal(runs->total_ns, 60000 * MILLISECOND + 5998);
    assert_int_equal(timer.vectors[SOFTIRQ_TIMER].count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(facts_are_the_change_in_each_counter),
        cmocka_unit_test(only_the_sampled_cpus_are_counted),
        cmocka_unit_test(busy_time_is_all_but_idle_time),
        cmocka_unit_test(a_long_timeline_is_bounded_and_keeps_all_its_time),
        cmocka_unit_test(a_malformed_timeline_is_empty),
        cmocka_unit_test(samples_stand_beside_the_counters),
        cmocka_unit_test(a_gap_is_explained_and_noise_is_not),
        cmocka_unit_test(a_profile_lends_a_command_only_its_devices_quoted_name),
        cmocka_unit_test(the_top_finding_must_be_over_five_percent),
        cmocka_unit_test(a_run_counts_only_from_its_own_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
