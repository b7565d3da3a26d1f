#include "collector/perf/ring_merge.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    RING_SIZE = 4096,
    RINGS = 256,
    CHAIN_LENGTH = 6,
};

static const struct perf_event_attr EVENT = {
    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
};

/* 72 bytes, which do not divide the ring, so that samples wrap at every offset in turn. */
struct raw_sample {
    struct perf_event_header header;
    uint64_t time;
    uint64_t length;
    uint64_t chain[CHAIN_LENGTH];
};

struct machine {
    struct ring rings[RINGS];
    struct perf_event_mmap_page controls[RINGS];
    uint8_t data[RINGS][RING_SIZE];
    uint64_t last_time;
    size_t seen;
};

static int start_machine(void **state)
{
    struct machine *machine = calloc(1, sizeof *machine);
    for (size_t i = 0; machine && i < RINGS; i++) {
        machine->rings[i] = (struct ring){
            .control = &machine->controls[i], .data = machine->data[i], .size = RING_SIZE};
    }
    *state = machine;
    return machine ? 0 : -1;
}

static int stop_machine(void **state)
{
    struct machine *machine = *state;
    for (size_t i = 0; i < RINGS; i++) {
        free(machine->rings[i].joined);
    }
    free(machine);
    return 0;
}

/* As the kernel does. A sample claims a chain of `length` addresses, whatever it holds. */
static void write_sample(struct machine *machine, size_t cpu, uint64_t time, uint64_t length)
{
    struct raw_sample sample = {{PERF_RECORD_SAMPLE, 0, sizeof sample}, time, length, {0}};
    for (size_t i = 0; i < CHAIN_LENGTH; i++) {
        sample.chain[i] = time * 1000 + i;
    }
    struct perf_event_mmap_page *control = &machine->controls[cpu];
    assert_true(control->data_head + sizeof sample - control->data_tail <= RING_SIZE);
    for (size_t i = 0; i < sizeof sample; i++) {
        machine->data[cpu][control->data_head++ % RING_SIZE] = ((const uint8_t *)&sample)[i];
    }
}

static void check_sample(void *context, const struct perf_record *record)
{
    struct machine *machine = context;
    assert_true(record->time > machine->last_time);
    assert_int_equal(record->sample.chain_length, CHAIN_LENGTH);
    for (size_t i = 0; i < CHAIN_LENGTH; i++) {
        assert_int_equal(record->sample.chain[i], record->time * 1000 + i);
    }
    machine->last_time = record->time;
    machine->seen++;
}

static uint64_t drain(struct machine *machine, uint64_t horizon)
{
    return ring_merge_drain(machine->rings, RINGS, &EVENT, horizon, check_sample, machine);
}

static void a_record_that_wraps_is_read_whole(void **state)
{
    struct machine *machine = *state;
    for (uint64_t time = 1; time <= 1000; time++) {
        write_sample(machine, 0, time, CHAIN_LENGTH);
        if (time % 50 == 0) {
            assert_int_equal(drain(machine, time), 0);
        }
    }
    assert_int_equal(machine->seen, 1000);
    assert_non_null(machine->rings[0].joined);
}

static void the_rings_of_256_cpus_are_read_in_the_order_of_time(void **state)
{
    struct machine *machine = *state;
    unsigned seed = 1;
    for (uint64_t time = 1; time <= 20000; time++) {
        write_sample(machine, (size_t)rand_r(&seed) % RINGS, time, CHAIN_LENGTH);
        if (time % 2000 == 0) {
            drain(machine, time);
        }
    }
    assert_int_equal(machine->seen, 20000);
}

static void a_record_past_the_horizon_waits_for_earlier_ones(void **state)
{
    struct machine *machine = *state;
    write_sample(machine, 0, 10, CHAIN_LENGTH);
    write_sample(machine, 0, 30, CHAIN_LENGTH);
    drain(machine, 15);
    assert_int_equal(machine->seen, 1);
    write_sample(machine, 1, 20, CHAIN_LENGTH);
    drain(machine, 30);
    assert_int_equal(machine->seen, 3);
}

static void a_damaged_record_is_counted_and_passed_over(void **state)
{
    struct machine *machine = *state;
    write_sample(machine, 0, 1, CHAIN_LENGTH + 1);
    write_sample(machine, 0, 2, UINT64_MAX / 4);
    write_sample(machine, 0, 3, CHAIN_LENGTH);
    assert_int_equal(drain(machine, 3), 2);
    assert_int_equal(machine->seen, 1);
}

#define ON_A_MACHINE(test) cmocka_unit_test_setup_teardown(test, start_machine, stop_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MACHINE(a_record_that_wraps_is_read_whole),
        ON_A_MACHINE(the_rings_of_256_cpus_are_read_in_the_order_of_time),
        ON_A_MACHINE(a_record_past_the_horizon_waits_for_earlier_ones),
        ON_A_MACHINE(a_damaged_record_is_counted_and_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
