#include "collector/symbolize/kernel/scheduler_code.h"
#include "collector/waits/wait_pace.h"
#include "tests/support/memory_file.h"
#include "tests/support/unit.h"

#include <string.h>
#include <unistd.h>

/* The length of a long wait after some seconds in which `threads` threads on each CPU give a sample
 * for each such length. */
static uint64_t settle(struct wait_pace *pace, uint64_t *time_ns, uint64_t long_ns, int cpus,
                       uint64_t threads)
{
    for (uint64_t end_ns = *time_ns + 8 * SECOND_NS; *time_ns < end_ns;) {
        *time_ns += long_ns / threads;
        for (int cpu = 0; cpu < cpus; cpu++) {
            long_ns = wait_pace_count(pace, cpu, *time_ns, long_ns);
        }
    }
    return long_ns;
}

static void the_length_of_a_long_wait_follows_the_rate_of_samples(void **state)
{
    (void)state;
    struct wait_pace pace = {0};
    uint64_t time_ns = SECOND_NS;
    assert_int_equal(settle(&pace, &time_ns, MILLISECOND_NS, 2, 4), MILLISECOND_NS);
    assert_int_equal(settle(&pace, &time_ns, MILLISECOND_NS, 2, 32), 8 * MILLISECOND_NS);
    assert_int_equal(settle(&pace, &time_ns, MILLISECOND_NS, 32, 4), 4 * MILLISECOND_NS);
    assert_int_equal(settle(&pace, &time_ns, MILLISECOND_NS, 1, 1000), LONGEST_LONG_WAIT_NS);
    assert_int_equal(settle(&pace, &time_ns, LONGEST_LONG_WAIT_NS, 1, 1), MILLISECOND_NS);
    wait_pace_release(&pace);
}

static struct scheduler_code code_of(const char *symbols)
{
    struct memory_file file = memory_file_new(symbols, strlen(symbols));
    struct scheduler_code code = scheduler_code_find(file.path);
    close(file.descriptor);
    return code;
}

static void interrupts_are_told_from_faults_and_probes_from_the_scheduler(void **state)
{
    (void)state;
    struct scheduler_code code = code_of("1000 t finish_task_switch.isra.0\n"
                                         "1100 T try_to_wake_up\n"
                                         "1100 T its_alias\n"
                                         "11f0 T __pfx_bpf_trace_run1\n"
                                         "1200 T bpf_trace_run1\n"
                                         "1300 t finish_task_switch.isra.0.cold\n"
                                         "2000 T __sched_text_start\n"
                                         "2000 t __schedule\n"
                                         "3000 T __sched_text_end\n"
                                         "4000 T asm_exc_page_fault\n"
                                         "4100 T asm_common_interrupt\n"
                                         "4200 T asm_sysvec_apic_timer_interrupt\n"
                                         "4300 T __irqentry_text_end\n");
    assert_string_equal(code.finish_switch, "finish_task_switch.isra.0");
    assert_false(code.has_exit_tracepoint);
    assert_int_equal(code.interrupt_entries[0].start, 0x4100);
    assert_int_equal(code.interrupt_entries[0].end, 0x4300);
    assert_int_equal(code.interrupt_entries[1].end, 0);
    static const uint64_t FRAMES[] = {0x1010, 0x1210, 0x1110, 0x1210, 0x2010};
    assert_int_equal(scheduler_code_probe_frames(&code, FRAMES, 5), 2);
    assert_int_equal(scheduler_code_probe_frames(&code, FRAMES + 3, 2), 1);
    assert_int_equal(scheduler_code_probe_frames(&code, FRAMES, 2), 0);
}

static void hidden_addresses_still_tell_where_to_attach(void **state)
{
    (void)state;
    struct scheduler_code code = code_of("0000 T __traceiter_sched_exit_tp\n"
                                         "0000 t finish_task_switch\n"
                                         "0000 T asm_common_interrupt\n"
                                         "0000 T __irqentry_text_end\n");
    assert_true(code.has_exit_tracepoint);
    assert_string_equal(code.finish_switch, "finish_task_switch");
    assert_int_equal(code.interrupt_entries[0].end, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_length_of_a_long_wait_follows_the_rate_of_samples),
        cmocka_unit_test(interrupts_are_told_from_faults_and_probes_from_the_scheduler),
        cmocka_unit_test(hidden_addresses_still_tell_where_to_attach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
