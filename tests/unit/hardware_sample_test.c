/* Samples that only a real PMU gives: those that skid, those of a guest, and precise ones. */
#include "collector/arch/supported/supported.h"
#include "collector/elf/module_set.h"
#include "collector/host/procfs.h"
#include "collector/stacks/precise_leaf.h"
#include "model/frame.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <unistd.h>

static const uint64_t KERNEL_ADDRESS = 0xffffffff81000010;

struct scene {
    struct module_set *modules;
    struct unwinder *unwinder;
    struct process process;
    struct sample_stack stack;
    struct precise_leaves leaves;
};

static void map_file(void *context, const struct mapped_file *file)
{
    struct scene *scene = context;
    struct module *module = module_set_open(scene->modules, file);
    address_space_map(&scene->process.space,
                      (struct mapping){file->start, file->end,
                                       module_bias(module, file->start, file->offset), module});
}

/* The samples are of this program's own code. */
static int set_scene(void **state)
{
    struct error err;
    struct scene *scene = memory_new(1, sizeof *scene);
    scene->modules = module_set_new(MODULES_LIVE);
    scene->unwinder = unwinder_new(arch_of_host(), &err);
    procfs_mappings(getpid(), getpid(), map_file, scene);
    *state = scene;
    return 0;
}

static int clear_scene(void **state)
{
    struct scene *scene = *state;
    precise_leaves_release(&scene->leaves);
    sample_stack_release(&scene->stack);
    address_space_release(&scene->process.space);
    unwinder_free(scene->unwinder);
    module_set_free(scene->modules);
    free(scene);
    return 0;
}

/* Decodes and unwinds a sample at `address`, whose interrupt came in user code at `interrupted`. */
static void take(struct scene *scene, struct perf_event_attr attr, uint16_t mode, uint64_t address,
                 uint64_t interrupted)
{
    attr.sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = arch_frame_pointer_mask(arch_of_host());
    size_t registers = (size_t)__builtin_popcountll(attr.sample_regs_user);
    struct {
        struct perf_event_header header;
        uint64_t words[16];
    } bytes = {{PERF_RECORD_SAMPLE, mode, sizeof bytes},
               {address, 2, (uint64_t)PERF_CONTEXT_USER, interrupted, PERF_SAMPLE_REGS_ABI_64}};
    for (size_t i = 0; i < registers; i++) {
        bytes.words[5 + i] = attr.precise_ip ? address : interrupted;
    }
    struct perf_record record;
    assert_true(decode_record(&attr, &bytes.header, &record));
    struct thread thread = {.process = &scene->process};
    sample_stack_unwind(&scene->stack, scene->unwinder, &thread, &record.sample);
}

static struct code_address code_of(const struct scene *scene, uintptr_t address)
{
    const struct mapping *mapping = address_space_find(&scene->process.space, address);
    return (struct code_address){.module = mapping->module, .address = address - mapping->bias};
}

static void assert_frame(const struct scene *scene, size_t depth, uintptr_t address)
{
    assert_true(depth < scene->stack.user.frames.count);
    assert_int_equal(scene->stack.user.frames.items[depth].address,
                     code_of(scene, address).address);
}

static void a_user_mode_event_that_skids_into_the_kernel_stays_in_user_code(void **state)
{
    struct scene *scene = *state;
    uintptr_t here = (uintptr_t)take;
    take(scene, (struct perf_event_attr){0}, PERF_RECORD_MISC_KERNEL, KERNEL_ADDRESS, here);
    assert_int_equal(scene->stack.kernel_count, 1);
    take(scene, (struct perf_event_attr){.exclude_kernel = 1}, PERF_RECORD_MISC_KERNEL,
         KERNEL_ADDRESS, here);
    assert_int_equal(scene->stack.kernel_count, 0);
    assert_frame(scene, 0, here);
}

static void the_time_of_a_guest_is_not_its_hosts_own(void **state)
{
    struct scene *scene = *state;
    take(scene, (struct perf_event_attr){0}, PERF_RECORD_MISC_GUEST_KERNEL, KERNEL_ADDRESS,
         (uintptr_t)take);
    struct raw_stacks stacks = {0};
    struct raw_frame leaf =
        raw_stacks_leaf(&stacks, sample_stack_push(&scene->stack, &stacks, RAW_STACK_EMPTY, 1));
    assert_int_equal(leaf.kind, RAW_MARKER);
    assert_string_equal(stacks.labels.strings.items[leaf.address].bytes, MARKER_GUEST);
    assert_int_equal(raw_stacks_leaf(&stacks, leaf.callers).address,
                     code_of(scene, (uintptr_t)take).address);
    raw_stacks_release(&stacks);
}

/* The interrupt finds clear_scene calling set_scene, which calls map_file. */
static void take_precise(struct scene *scene, uintptr_t address)
{
    take(scene, (struct perf_event_attr){.precise_ip = 2}, PERF_RECORD_MISC_USER, address,
         (uintptr_t)map_file);
    assert_frame(scene, 0, (uintptr_t)map_file);
    scene->stack.user.frames.count = 1;
    ARRAY_PUSH(scene->stack.user.frames, code_of(scene, (uintptr_t)set_scene + 8));
    ARRAY_PUSH(scene->stack.user.frames, code_of(scene, (uintptr_t)clear_scene + 8));
    scene->stack.end = UNWIND_COMPLETE;
    precise_leaf_restore(&scene->leaves, &scene->process.space,
                         &(struct sample){.address = address}, &scene->stack);
    assert_frame(scene, 0, address);
}

static void a_precise_instruction_takes_the_place_of_its_functions_frame(void **state)
{
    struct scene *scene = *state;
    take_precise(scene, (uintptr_t)map_file + 4);
    assert_int_equal(scene->stack.user.frames.count, 3);
    take_precise(scene, (uintptr_t)set_scene + 4);
    assert_frame(scene, 1, (uintptr_t)clear_scene + 8);
    assert_int_equal(scene->stack.end, UNWIND_COMPLETE);
}

static void a_function_that_had_returned_gets_no_callers(void **state)
{
    struct scene *scene = *state;
    take_precise(scene, (uintptr_t)take + 4);
    assert_int_equal(scene->stack.user.frames.count, 1);
    assert_int_not_equal(scene->stack.end, UNWIND_COMPLETE);
}

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_user_mode_event_that_skids_into_the_kernel_stays_in_user_code),
        IN_SCENE(the_time_of_a_guest_is_not_its_hosts_own),
        IN_SCENE(a_precise_instruction_takes_the_place_of_its_functions_frame),
        IN_SCENE(a_function_that_had_returned_gets_no_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
