/* Replays two real stacks of this program to the stitcher, in a scripted order and at scripted
 * times. They have the same seam, and differ only in the caller beyond it. */
#include "collector/arch/x86_64/x86_64.h"
#include "collector/host/clock.h"
#include "collector/stacks/stitch.h"
#include "tests/support/unit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    LONGEST_SCRIPT = 64,
    CAPTURE_SIZE = 1 << 20,
};

struct capture {
    struct live_stack memory;
    struct walk seam;
    struct call_chain outer; /* what the unwinder finds from the seam outwards */
};

/* The stitcher's source has no context, so the script is global. */
static struct {
    struct module_set *modules;
    struct unwinder *unwinder;
    struct process_table processes;
    struct thread *thread;
    struct capture captures[2]; /* under caller_a and under caller_b */

    struct stitcher *stitcher;
    uint64_t now_ns;
    uint64_t reading_ns; /* how long a read takes */
    char caller;         /* 'a' or 'b', whose stack a read finds now; with '!' the read fails */
    struct thread_activity activity;
    uint64_t cpu_percent; /* of the time that passes */
    size_t samples;
    char outcomes[LONGEST_SCRIPT + 1]; /* by sample: its caller, '-' if cut, '?' while held */
} script;

static __attribute__((noinline)) void capture_here(struct capture *capture)
{
    ucontext_t context;
    getcontext(&context);
    struct registers *registers = &capture->seam.registers;
    registers->values[REGISTER_STACK] = (uint64_t)context.uc_mcontext.gregs[REG_RSP];
    registers->values[REGISTER_FRAME] = (uint64_t)context.uc_mcontext.gregs[REG_RBP];
    registers->values[REGISTER_INSTRUCTION] = (uint64_t)context.uc_mcontext.gregs[REG_RIP];
    registers->known = 1U << REGISTER_STACK | 1U << REGISTER_FRAME | 1U << REGISTER_INSTRUCTION;
    capture->seam.at_call = true;
    uint64_t page = registers->values[REGISTER_STACK] & ~UINT64_C(4095);
    live_stack_read(&capture->memory, getpid(), page, CAPTURE_SIZE);
}

static __attribute__((noinline)) void caller_a(struct capture *capture)
{
    capture_here(capture);
    __asm__ volatile("# a"); /* prevents a tail call, and the folding of the two callers */
}

static __attribute__((noinline)) void caller_b(struct capture *capture)
{
    capture_here(capture);
    __asm__ volatile("# b");
}

static uint64_t seam_address(const struct capture *capture)
{
    return capture->seam.registers.values[REGISTER_STACK];
}

static bool is_chain_of(const struct call_chain *chain, const struct capture *capture)
{
    return chain->frames.count == capture->outer.frames.count &&
           memcmp(chain->frames.items, capture->outer.frames.items,
                  chain->frames.count * sizeof *chain->frames.items) == 0;
}

static int capture_stacks(void **state)
{
    (void)state;
    struct error err;
    script.modules = module_set_new(MODULES_LIVE);
    script.unwinder = unwinder_new(&ARCH_X86_64, &err);
    process_table_construct(&script.processes, script.modules, true);
    script.thread = process_table_thread(&script.processes, getpid(), getpid());
    process_table_complete(&script.processes, script.thread);
    for (size_t i = 0; i < COUNT_OF(script.captures); i++) {
        struct capture *capture = &script.captures[i];
        (i == 0 ? caller_a : caller_b)(capture);
        struct walk walk = capture->seam;
        struct stack_copy copy = live_stack_from(&capture->memory, seam_address(capture));
        assert_int_equal(unwinder_walk(script.unwinder, &script.thread->process->space, &copy,
                                       &walk, &capture->outer),
                         UNWIND_COMPLETE);
    }
    assert_int_equal(seam_address(&script.captures[0]), seam_address(&script.captures[1]));
    assert_false(is_chain_of(&script.captures[0].outer, &script.captures[1]));
    return 0;
}

static int release_stacks(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(script.captures); i++) {
        live_stack_release(&script.captures[i].memory);
        free(script.captures[i].outer.frames.items);
    }
    process_table_destruct(&script.processes);
    unwinder_free(script.unwinder);
    module_set_free(script.modules);
    return 0;
}

static void read_scripted_stack(struct live_stack *stack, pid_t tid, uint64_t address, size_t size)
{
    assert_int_equal(tid, script.thread->tid);
    struct stack_copy copy =
        live_stack_from(&script.captures[script.caller == 'b'].memory, address);
    stack->address = address;
    stack->bytes.count = 0;
    for (size_t i = 0; script.caller != '!' && i < size && i < copy.size; i++) {
        ARRAY_PUSH(stack->bytes, copy.bytes[i]);
    }
}

static struct thread_activity read_scripted_activity(pid_t tid)
{
    assert_int_equal(tid, script.thread->tid);
    return script.activity;
}

static uint64_t read_scripted_clock(clockid_t clock)
{
    return clock == CLOCK_MONOTONIC ? script.now_ns + script.reading_ns : 0;
}

/* A sample's weight is its place in the script, and its stack's number is its outcome. */
static void note_outcome(void *context, const struct unwound_sample *sample)
{
    (void)context;
    assert_int_equal(script.outcomes[sample->weight], '?');
    assert_int_equal(sample->flags, sample->stack.number == '-' ? ROW_INCOMPLETE : ROW_STITCHED);
    script.outcomes[sample->weight] = (char)sample->stack.number;
}

static int start_script(void **state)
{
    (void)state;
    script.now_ns = SECOND_NS;
    script.reading_ns = 0;
    script.samples = 0;
    script.activity = (struct thread_activity){.runnable = true};
    script.cpu_percent = 100;
    memset(script.outcomes, 0, sizeof script.outcomes);
    script.stitcher = stitcher_new(
        script.unwinder,
        (struct stitcher_source){read_scripted_stack, read_scripted_activity, read_scripted_clock},
        (struct sample_sink){.count = note_outcome});
    return 0;
}

static int end_script(void **state)
{
    (void)state;
    stitcher_free(script.stitcher);
    return 0;
}

/* Adds a sample that ran out of copy at the seam, as the stack builder does. */
static void add_sample(uint64_t time_ns)
{
    const struct capture *first = &script.captures[0];
    size_t number = script.samples++;
    assert_true(number < LONGEST_SCRIPT);
    stitcher_observe(script.stitcher, script.thread, seam_address(first) - 64);
    const struct call_chain *outer =
        stitcher_continue(script.stitcher, script.thread, &first->seam, time_ns);
    script.outcomes[number] = outer ? '?' : '-';
    if (outer) {
        assert_true(is_chain_of(outer, first) || is_chain_of(outer, &script.captures[1]));
        struct held_sample held = {.whole = {.weight = number,
                                             .stack = {is_chain_of(outer, first) ? 'a' : 'b'},
                                             .flags = ROW_STITCHED},
                                   .cut_stack = {'-'}};
        stitcher_hold(script.stitcher, script.thread, &held);
    }
}

/* 2 ms pass, and a read finds that caller. A capital says that the thread slept in that time. */
static void read_finds(char caller)
{
    script.caller = (char)tolower(caller);
    script.now_ns += 2 * MILLISECOND_NS;
    script.activity.cpu_ns += 2 * MILLISECOND_NS * script.cpu_percent / 100;
    script.activity.sleeps += script.caller != caller;
    stitcher_read(script.stitcher, script.now_ns);
}

/* For each letter, there is a read, and a sample from 1 ms before it. */
static void play(const char *callers)
{
    for (; *callers; callers++) {
        read_finds(*callers);
        add_sample(script.now_ns - MILLISECOND_NS);
    }
}

static const char *outcomes_of(const char *callers)
{
    play(callers);
    stitcher_flush(script.stitcher);
    return script.outcomes;
}

/* The first sample has no read before it, and so is cut in every test. */
static void eight_agreeing_comparisons_stitch(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaaaaa"), "-aaaaaaaa");
}

static void seven_comparisons_are_too_few(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaaaa"), "--------");
}

static void only_the_sample_across_a_rare_change_is_cut(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaabbbbbb"), "-aaaaa-bbbbb");
}

static void a_sample_during_the_read_that_finds_a_change_is_cut(void **state)
{
    (void)state;
    play("aaa");
    script.reading_ns = 3 * MILLISECOND_NS / 2;
    assert_string_equal(outcomes_of("aaabbbbbb"), "-aaaaa--bbbb");
}

static void changes_in_three_of_21_comparisons_still_stitch(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaabbbbbaaaaabbbbbb"), "-aaaaa-bbbb-aaaa-bbbbb");
}

static void changes_in_three_of_19_comparisons_cut_every_sample(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaabbbbbaaaaabbbbb"), "--------------------");
}

static void a_caller_that_only_one_read_finds_cuts_every_sample(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaaaaaabaaaaaaaaaa"), "---------------------");
}

static void a_sample_above_the_seam_cuts_those_between_the_same_reads(void **state)
{
    (void)state;
    play("aaaaaa");
    stitcher_observe(script.stitcher, script.thread, seam_address(&script.captures[0]) + 8);
    assert_string_equal(outcomes_of("aaaaaa"), "-aaaa-aaaaaa");
}

static void a_sample_from_before_the_earlier_read_is_cut(void **state)
{
    (void)state;
    play("aaaaaa");
    add_sample(script.now_ns - 2 * MILLISECOND_NS - 1);
    assert_string_equal(outcomes_of("aaaaaa"), "-aaaaa-aaaaaa");
}

static void samples_on_both_sides_of_a_failed_read_are_cut(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaa!aaaaaa"), "-aaaaa--aaaaa");
}

static void samples_are_held_until_the_thread_has_had_none_for_a_second(void **state)
{
    (void)state;
    play("aaaaaaaaa");
    script.activity.runnable = false;
    stitcher_read(script.stitcher, script.now_ns + SECOND_NS - MILLISECOND_NS);
    assert_string_equal(script.outcomes, "-????????");
    stitcher_read(script.stitcher, script.now_ns + SECOND_NS);
    assert_string_equal(script.outcomes, "-aaaaaaaa");
    assert_int_equal(stitcher_read(script.stitcher, script.now_ns + 2 * SECOND_NS), UINT64_MAX);
}

static void reads_of_a_sleeping_thread_stitch_nothing(void **state)
{
    (void)state;
    script.activity.runnable = false;
    assert_string_equal(outcomes_of("bbbbbbbbbbbb"), "------------");
}

static void a_sample_between_reads_that_a_sleep_parts_is_cut(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaaAAaaaaa"), "-aaaaa--aaaaa");
}

static void a_caller_that_only_the_read_after_a_sleep_finds_cuts_every_sample(void **state)
{
    (void)state;
    assert_string_equal(outcomes_of("aaaaaaaaBaaaaaaaa"), "-----------------");
}

static void a_brief_caller_is_noticed_with_no_sample_after_its_read(void **state)
{
    (void)state;
    play("aaaaaaaaaab");
    read_finds('a');
    assert_string_equal(outcomes_of("aaaaaaaaaa"), "---------------------");
}

static void reads_of_a_thread_that_mostly_waits_for_a_cpu_count_for_less(void **state)
{
    (void)state;
    script.cpu_percent = 50;
    assert_string_equal(outcomes_of("aaaaaaaaaaaaaaaa"), "----------------");
    assert_string_equal(outcomes_of("aa") + 16, "aa");
}

static void reads_of_a_thread_that_mostly_works_above_the_seam_count_for_less(void **state)
{
    (void)state;
    play("aaaaaaaaaaaa");
    read_finds('a');
    for (int i = 0; i < 12; i++) {
        stitcher_observe(script.stitcher, script.thread, seam_address(&script.captures[0]) + 8);
    }
    assert_string_equal(outcomes_of(""), "------------");
}

static void a_thread_that_is_forgotten_has_its_samples_decided(void **state)
{
    (void)state;
    play("aaaaaaaaa");
    stitcher_forget(script.stitcher, script.thread);
    assert_string_equal(script.outcomes, "-aaaaaaaa");
    assert_int_equal(stitcher_read(script.stitcher, script.now_ns), UINT64_MAX);
}

#define SCRIPTED(test) cmocka_unit_test_setup_teardown(test, start_script, end_script)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED(eight_agreeing_comparisons_stitch),
        SCRIPTED(seven_comparisons_are_too_few),
        SCRIPTED(only_the_sample_across_a_rare_change_is_cut),
        SCRIPTED(a_sample_during_the_read_that_finds_a_change_is_cut),
        SCRIPTED(changes_in_three_of_21_comparisons_still_stitch),
        SCRIPTED(changes_in_three_of_19_comparisons_cut_every_sample),
        SCRIPTED(a_caller_that_only_one_read_finds_cuts_every_sample),
        SCRIPTED(a_sample_above_the_seam_cuts_those_between_the_same_reads),
        SCRIPTED(a_sample_from_before_the_earlier_read_is_cut),
        SCRIPTED(samples_on_both_sides_of_a_failed_read_are_cut),
        SCRIPTED(samples_are_held_until_the_thread_has_had_none_for_a_second),
        SCRIPTED(reads_of_a_sleeping_thread_stitch_nothing),
        SCRIPTED(a_sample_between_reads_that_a_sleep_parts_is_cut),
        SCRIPTED(a_caller_that_only_the_read_after_a_sleep_finds_cuts_every_sample),
        SCRIPTED(a_brief_caller_is_noticed_with_no_sample_after_its_read),
        SCRIPTED(reads_of_a_thread_that_mostly_waits_for_a_cpu_count_for_less),
        SCRIPTED(reads_of_a_thread_that_mostly_works_above_the_seam_count_for_less),
        SCRIPTED(a_thread_that_is_forgotten_has_its_samples_decided),
    };
    return cmocka_run_group_tests(tests, capture_stacks, release_stacks);
}
