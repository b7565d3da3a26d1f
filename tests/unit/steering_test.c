/* Sets of CPUs that the test machine need not have: the program is run here, not in the kernel. */
#include "server/steering.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static uint32_t evaluate(const struct sock_fprog *program, uint32_t cpu, uint32_t random)
{
    uint32_t accumulator = 0;
    for (size_t i = 0; i < program->len; i++) {
        const struct sock_filter *step = &program->filter[i];
        switch (step->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            accumulator = step->k == (uint32_t)(SKF_AD_OFF + SKF_AD_CPU) ? cpu : random;
            break;
        case BPF_JMP | BPF_JEQ | BPF_K:
            i += accumulator == step->k ? step->jt : step->jf;
            break;
        case BPF_ALU | BPF_MOD:
            accumulator %= step->k;
            break;
        case BPF_ALU | BPF_MUL:
            accumulator *= step->k;
            break;
        case BPF_ALU | BPF_ADD:
            accumulator += step->k;
            break;
        case BPF_RET | BPF_A:
            return accumulator;
        default:
            assert_int_equal(step->code, BPF_RET);
            return step->k;
        }
    }
    fail_msg("the program ran off its end");
    return 0;
}

static void assert_steers(const char *list, int workers)
{
    struct cpus cpus;
    assert_true(cpus_parse(&cpus, list));
    struct sock_fprog program = steering_program(&cpus, workers);
    assert_in_range(program.len, 1, BPF_MAXINSNS);
    for (int cpu = 0; cpu < 1100; cpu++) {
        uint32_t draw = 0;
        for (int worker = 0; worker < workers; worker++) {
            if (cpus_of_worker(&cpus, worker) == cpu) {
                assert_int_equal(evaluate(&program, (uint32_t)cpu, draw++), worker);
            }
        }
        uint32_t next = evaluate(&program, (uint32_t)cpu, draw);
        if (draw == 0) {
            assert_true(next >= (uint32_t)workers);
        } else {
            assert_int_equal(next, evaluate(&program, (uint32_t)cpu, 0));
        }
    }
    free(program.filter);
}

static void cpus_need_not_start_at_zero_or_be_adjacent(void **state)
{
    (void)state;
    assert_steers("2,5,8-9,1030", 5);
}

static void cpus_without_a_worker_are_left_to_the_kernel(void **state)
{
    (void)state;
    assert_steers("4-11", 3);
}

static void workers_that_share_a_cpu_all_get_connections(void **state)
{
    (void)state;
    assert_steers("1,3,7", 4);
    assert_steers("1,3,7", 11);
}

static void large_machines_fit_in_a_program(void **state)
{
    (void)state;
    assert_steers("0-1023", 1024);
    assert_steers("0-255", 512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_need_not_start_at_zero_or_be_adjacent),
        cmocka_unit_test(cpus_without_a_worker_are_left_to_the_kernel),
        cmocka_unit_test(workers_that_share_a_cpu_all_get_connections),
        cmocka_unit_test(large_machines_fit_in_a_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
