/* Feeds made-up records to the stack builder, and checks what it counts. */
#include "collector/arch/x86_64/x86_64.h"
#include "collector/host/clock.h"
#include "collector/stacks/stack_builder.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const uint64_t KERNEL_CHAIN[] = {PERF_CONTEXT_KERNEL, 0xffffffff81000010};

struct replay {
    struct stack_builder_options options;
    struct stack_builder *builder;
    uint64_t time;
    struct profile *profile;
};

static int start_replay(void **state)
{
    struct error err;
    struct replay *replay = memory_new(1, sizeof *replay);
    replay->options = (struct stack_builder_options){
        .source = MODULES_RECORDED,
        .modules = module_set_new(MODULES_RECORDED),
        .unwinder = unwinder_new(&ARCH_X86_64, &err),
        .kallsyms = kallsyms_new("/dev/null"),
    };
    replay->builder = stack_builder_new(&replay->options);
    *state = replay;
    return 0;
}

static int end_replay(void **state)
{
    struct replay *replay = *state;
    profile_free(replay->profile);
    stack_builder_free(replay->builder);
    unwinder_free(replay->options.unwinder);
    module_set_free(replay->options.modules);
    kallsyms_free(replay->options.kallsyms);
    free(replay);
    return 0;
}

static void add(struct replay *replay, enum record_kind kind, pid_t pid, pid_t tid,
                struct perf_record record)
{
    replay->time += MILLISECOND_NS;
    record.kind = kind;
    record.time = replay->time;
    record.pid = pid;
    record.tid = tid;
    stack_builder_add(replay->builder, &record);
}

static void name(struct replay *replay, pid_t pid, const char *command)
{
    add(replay, RECORD_NAME, pid, pid, (struct perf_record){.name = {command, true}});
}

/* In the kernel, with no user side. */
static void sample(struct replay *replay, pid_t pid, pid_t tid)
{
    struct sample taken = {
        .period = 1, .in_kernel = true, .chain = KERNEL_CHAIN, .chain_length = 2};
    add(replay, RECORD_SAMPLE, pid, tid, (struct perf_record){.sample = taken});
}

static const struct profile *finish(struct replay *replay)
{
    replay->profile = stack_builder_take(replay->builder, replay->time);
    return replay->profile;
}

static uint64_t samples_of(struct profile *profile, const char *command)
{
    uint32_t frame = profile_named_frame(profile, command, FRAME_COMMAND);
    uint32_t root = profile_stack(profile, STACK_EMPTY, frame);
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        samples += profile->stacks.items[row->stack].parent == root
                       ? profile_value(profile, i).samples
                       : 0;
    }
    return samples;
}

static void losses_and_throttling_are_counted(void **state)
{
    struct replay *replay = *state;
    sample(replay, 7, 7);
    add(replay, RECORD_LOST, 7, 7, (struct perf_record){.lost = 40});
    add(replay, RECORD_THROTTLE, 7, 7, (struct perf_record){0});
    add(replay, RECORD_LOST, 7, 7, (struct perf_record){.lost = 2});
    const struct profile *profile = finish(replay);
    assert_int_equal(profile_total(profile).samples, 1);
    assert_int_equal(profile->quality.lost, 42);
    assert_int_equal(profile->quality.throttled, 1);
}

static void a_reused_pid_takes_the_name_of_its_new_parent(void **state)
{
    struct replay *replay = *state;
    name(replay, 5, "shell");
    name(replay, 7, "first");
    sample(replay, 7, 7);
    add(replay, RECORD_EXIT, 7, 7, (struct perf_record){.parent = {5, 5}});
    add(replay, RECORD_FORK, 7, 7, (struct perf_record){.parent = {5, 5}});
    sample(replay, 7, 7);
    sample(replay, 7, 7);
    finish(replay);
    assert_int_equal(samples_of(replay->profile, "first"), 1);
    assert_int_equal(samples_of(replay->profile, "shell"), 2);
}

static void a_thread_that_has_given_up_its_id_counts_for_its_process(void **state)
{
    struct replay *replay = *state;
    name(replay, 7, "server");
    sample(replay, 7, RELEASED_THREAD);
    sample(replay, RELEASED_THREAD, RELEASED_THREAD);
    finish(replay);
    assert_int_equal(samples_of(replay->profile, "server"), 1);
    assert_int_equal(samples_of(replay->profile, "[exited]"), 1);
}

static void start_program(struct replay *replay, pid_t pid, const char *command)
{
    add(replay, RECORD_NAME, pid, pid, (struct perf_record){.name = {command, false}});
    struct mapped_file code = {.pid = pid, .start = 0x1000, .end = 0x2000, .path = "//anon"};
    add(replay, RECORD_MAP, pid, pid, (struct perf_record){.map = code});
}

static void a_programs_sample_without_a_user_side_is_cut(void **state)
{
    struct replay *replay = *state;
    start_program(replay, 7, "server");
    sample(replay, 7, 7);
    assert_int_equal(profile_flagged(finish(replay), ROW_INCOMPLETE).samples, 1);
}

static void kernel_threads_and_workers_and_an_exit_need_no_user_side(void **state)
{
    struct replay *replay = *state;
    name(replay, 2, "kthreadd");
    sample(replay, 2, 2);
    start_program(replay, 7, "server");
    add(replay, RECORD_NAME, 7, 8, (struct perf_record){.name = {"iou-wrk-7", false}});
    sample(replay, 7, 8);
    sample(replay, 7, 7);
    add(replay, RECORD_EXIT, 7, 7, (struct perf_record){.parent = {5, 5}});
    const struct profile *profile = finish(replay);
    assert_int_equal(profile_total(profile).samples, 3);
    assert_int_equal(profile_flagged(profile, ROW_INCOMPLETE).samples, 0);
}

static void processes_that_have_exited_are_forgotten(void **state)
{
    struct replay *replay = *state;
    name(replay, 5, "shell");
    for (pid_t pid = 100; pid < 50100; pid++) {
        add(replay, RECORD_FORK, pid, pid, (struct perf_record){.parent = {5, 5}});
        add(replay, RECORD_EXIT, pid, pid, (struct perf_record){.parent = {5, 5}});
        stack_builder_begin_batch(replay->builder, replay->time);
    }
    const struct process_table *table = stack_builder_processes(replay->builder);
    assert_in_range(table->threads.count, 1, 2000);
    assert_string_equal(process_table_find(table, 5)->name, "shell");
}

#define REPLAYED(test) cmocka_unit_test_setup_teardown(test, start_replay, end_replay)

int main(void)
{
    const struct CMUnitTest tests[] = {
        REPLAYED(losses_and_throttling_are_counted),
        REPLAYED(a_reused_pid_takes_the_name_of_its_new_parent),
        REPLAYED(a_thread_that_has_given_up_its_id_counts_for_its_process),
        REPLAYED(a_programs_sample_without_a_user_side_is_cut),
        REPLAYED(kernel_threads_and_workers_and_an_exit_need_no_user_side),
        REPLAYED(processes_that_have_exited_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
