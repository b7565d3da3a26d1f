/* With a directory as its argument, it also writes its processes there as seeds for the fuzzer. */
#include "collector/runtime/python/line_table.h"
#include "collector/runtime/python/stack_queue.h"
#include "collector/runtime/python/stopped_threads.h"
#include "tests/support/made_python.h"
#include "tests/support/unit.h"

#include <stdio.h>

/* Where the process has its objects. The C stack has a call of the loop in each of two spans. */
enum {
    INTERPRETER = 0x80,
    THREAD = 0x100,
    PTHREAD = 0x1e0,
    ROOT_CFRAME = 0x1f0,
    FRAMES = 0x300, /* 0x80 apart */
    CODES = 0x500,  /* 0x100 apart */
    NAMES = 0x800,  /* 0x40 apart */
    LINES = 0x900,
    STACK = 0xa00, /* 0x80 for each native frame */
    INNER_ANCHOR = STACK + 0x08,
    OUTER_ANCHOR = STACK + 0x108,
    INNER_ENTRY = INNER_ANCHOR + 0x20,
    OUTER_ENTRY = OUTER_ANCHOR + 0x20,
    SIZE = 0xc00,
};

static const char *seed_directory;
static uint8_t memory[SIZE];

static void put(size_t address, uint64_t value, size_t size)
{
    memcpy(memory + address, &value, size);
}

static void put_frame(const struct python_layout *at, size_t number, char name, size_t previous)
{
    size_t frame = FRAMES + 0x80 * number;
    size_t code = CODES + 0x100 * number;
    size_t text = NAMES + 0x40 * number;
    put(text + at->object_length, 1, 8);
    put(text + at->object_length + 8, UINT64_MAX, 8);
    put(text + at->object_length + 16, (1 | 8 | 16) << at->text_kind_bit, 4);
    put(text + at->text_ascii, (uint8_t)name, 1);
    put(code + at->code_name, text, 8);
    put(code + at->code_shown_name, text, 8);
    put(code + at->code_file, text, 8);
    put(code + at->code_lines, LINES, 8);
    if (at->code_version) {
        put(code + at->code_version, (uint8_t)name, 4);
    }
    put(frame + at->frame_code, code, 8);
    put(frame + at->frame_instruction, at->code_instructions ? code + at->code_instructions : 0, 8);
    put(frame + at->frame_previous, previous, 8);
}

/* The function a calls b through C. */
static struct made_python *make(unsigned minor)
{
    struct python_layout at;
    assert_true(python_layout_of(&at, minor, false));
    memset(memory, 0, sizeof memory);
    put(MADE_RUNTIME + at.runtime_interpreters, INTERPRETER, 8);
    put(INTERPRETER + at.interpreter_threads, THREAD, 8);
    put(THREAD + at.thread_pthread, PTHREAD, 8);
    put(PTHREAD, MADE_TID, 4);
    put(THREAD + at.thread_cframe, INNER_ANCHOR, 8);
    put(INNER_ANCHOR + at.cframe_previous, OUTER_ANCHOR, 8);
    put(OUTER_ANCHOR + at.cframe_previous, ROOT_CFRAME, 8);
    put((size_t)(minor == 10 ? THREAD : INNER_ANCHOR) + at.current_frame, FRAMES, 8);
    put(OUTER_ANCHOR + at.current_frame, FRAMES + 0x80, 8);
    if (minor >= 12) {
        put(INNER_ENTRY + at.frame_owner, 3, 1);
        put(OUTER_ENTRY + at.frame_owner, 3, 1);
        put(INNER_ENTRY + at.frame_previous, FRAMES + 0x80, 8);
    }
    put_frame(&at, 0, 'b', minor >= 12 ? INNER_ENTRY : FRAMES + 0x80);
    put_frame(&at, 1, 'a', minor >= 12 ? OUTER_ENTRY : 0);
    return made_python_new(at, (struct bytes){memory, sizeof memory});
}

/* The merged stack from its leaf: L is the loop, c is other native code, and ? a miss. */
static const char *sampled(struct made_python *made, const char *native, bool whole)
{
    static char shown[PYTHON_ENTRY_LIMIT + 8];
    struct code_address frames[8];
    struct runtime_sample sample = {.whole = whole, .frames = frames};
    for (; native[sample.frame_count]; sample.frame_count++) {
        bool loop = native[sample.frame_count] == 'L';
        frames[sample.frame_count] =
            (struct code_address){.module = loop ? &made->module : NULL,
                                  .address = MADE_LOOP,
                                  .stack_pointer = STACK + 0x80 * sample.frame_count};
    }
    if (made_python_sample(made, &sample) == FRAMES_MISSED) {
        return "?";
    }
    memset(shown, 0, sizeof shown);
    for (size_t i = 0; i < made->merged.frames.count; i++) {
        struct code_address frame = made->merged.frames.items[i];
        shown[i] = *(frame.named    ? runtime_frames_get(&made->frames, frame.named).function.bytes
                     : frame.module ? "L"
                                    : "c");
    }
    return shown;
}

static void write_seed(unsigned minor)
{
    char *path = string_format("%s/3.%u", seed_directory, minor);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputc((int)minor - 10, file);
    fwrite(memory, 1, sizeof memory, file);
    fclose(file);
    free(path);
}

static void each_frame_stands_on_the_call_of_the_loop_that_runs_it(void **state)
{
    (void)state;
    for (unsigned minor = 10; minor <= 12; minor++) {
        struct made_python *made = make(minor);
        assert_string_equal(sampled(made, "LcLc", true), "bLcaLc");
        assert_string_equal(sampled(made, "Lc", false), "bLca");
        if (seed_directory) {
            write_seed(minor);
        }
        made_python_free(made);
    }
}

static void frames_that_do_not_fit_the_native_stack_are_missed(void **state)
{
    (void)state;
    for (unsigned minor = 10; minor <= 12; minor++) {
        struct made_python *made = make(minor);
        assert_string_equal(sampled(made, "cLLc", true), "?");
        put(PTHREAD, MADE_TID + 1, 4);
        assert_string_equal(sampled(made, "LcLc", true), "?");
        assert_string_equal(sampled(made, "cc", true), "");
        made_python_free(made);
    }
}

static void a_call_of_the_loop_that_has_only_begun_shows_its_callers(void **state)
{
    (void)state;
    for (unsigned minor = 11; minor <= 12; minor++) {
        struct made_python *made = make(minor);
        put(INNER_ANCHOR + made->user.walk.process.layout.current_frame, 0xdead0000, 8);
        assert_string_equal(sampled(made, "LcLc", true), "LcaLc");
        assert_string_equal(sampled(made, "ccLc", true), "?");
        made_python_free(made);
    }
    struct made_python *made = make(12);
    put(INNER_ENTRY + made->user.walk.process.layout.frame_previous, FRAMES, 8);
    assert_string_equal(sampled(made, "LcLc", true), "LcaLc");
    made_python_free(made);
}

static void new_code_at_an_old_address_has_its_own_name(void **state)
{
    (void)state;
    for (unsigned minor = 10; minor <= 12; minor++) {
        struct made_python *made = make(minor);
        assert_string_equal(sampled(made, "LcLc", true), "bLcaLc");
        put_frame(&made->user.walk.process.layout, 1, 'z', minor >= 12 ? OUTER_ENTRY : 0);
        assert_string_equal(sampled(made, "LcLc", true), "bLczLc");
        made_python_free(made);
    }
}

static void a_circle_of_frames_or_of_threads_ends_the_walk(void **state)
{
    (void)state;
    struct made_python *made = make(12);
    const struct python_layout *at = &made->user.walk.process.layout;
    put_frame(at, 0, 'b', FRAMES);
    assert_int_equal(strspn(sampled(made, "LcLc", true), "b"), PYTHON_ENTRY_LIMIT - 1);
    assert_int_equal(made->user.walk.stack.end, PYTHON_CUT);
    put(PTHREAD, MADE_TID + 1, 4);
    put(THREAD + at->thread_next, THREAD, 8);
    assert_string_equal(sampled(made, "LcLc", true), "?");
    made_python_free(made);
}

static void lines_are_found_in_both_forms_of_table(void **state)
{
    (void)state;
    static const uint8_t OLD[] = {4, 1, 2, 0x80, 0, 127, 2, 3, 2, 0xfe};
    static const uint32_t OLD_LINES[] = {11, 11, 0, 141, 139, 0};
    /* On the line, two further, none, 70 further in the long form, and one back. */
    static const uint8_t NEW[] = {0x81, 0, 0xe0, 1, 2, 0xf8, 0xf0, 0x4c, 2, 0, 1, 1, 0xe8, 3};
    static const uint32_t NEW_LINES[] = {10, 10, 12, 0, 82, 81, 0};
    for (int32_t i = 0; i < (int32_t)COUNT_OF(OLD_LINES); i++) {
        assert_int_equal(python_line_3_10((struct bytes){OLD, sizeof OLD}, 10, i), OLD_LINES[i]);
    }
    for (int32_t i = 0; i < (int32_t)COUNT_OF(NEW_LINES); i++) {
        assert_int_equal(python_line_since_3_11((struct bytes){NEW, sizeof NEW}, 10, i),
                         NEW_LINES[i]);
    }
}

static void a_sample_gets_the_nearest_stack_of_its_own_thread(void **state)
{
    (void)state;
    static struct python_stack stack = {.cpu = 1};
    struct stack_queue queue = {0};
    for (stack.end = 0; stack.end < 4; stack.end++) {
        stack.begin_ns = 1000000 + 10000 * stack.end;
        stack.end_ns = stack.begin_ns + 2000;
        stack.stack_pointer = 1 + stack.end % 2;
        stack_queue_add(&queue, &stack, offsetof(struct python_stack, entries));
    }
    assert_null(stack_queue_find(&queue, 1, 500000, 1));
    assert_null(stack_queue_find(&queue, 0, 1000000, 1));
    assert_int_equal(stack_queue_find(&queue, 1, 1009000, 1)->end, 0);
    assert_int_equal(stack_queue_find(&queue, 1, 1019000, 1)->end, 2);
    assert_int_equal(stack_queue_find(&queue, 1, 1033000, 2)->end, 3);
    assert_null(stack_queue_find(&queue, 1, 2000000, 2));
    stack_queue_release(&queue);
}

static void add_record(struct ring *ring, uint32_t type, uint16_t misc, uint64_t tid,
                       uint64_t microseconds)
{
    uint64_t words[5] = {0};
    size_t at = type == PERF_RECORD_SAMPLE ? 3 : 1;
    memcpy(words, &(struct perf_event_header){type, misc, sizeof words}, sizeof *words);
    words[at] = tid << 32;
    words[at + 1] = 1000 * microseconds;
    memcpy((uint8_t *)ring->data + ring->control->data_head, words, sizeof words);
    ring->control->data_head += sizeof words;
}

static void only_a_thread_that_stopped_at_its_sample_is_read(void **state)
{
    (void)state;
    enum {
        OUT = PERF_RECORD_MISC_SWITCH_OUT,
        PREEMPTED = OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
    };
    static const struct {
        uint16_t mode, switched;
        uint16_t after;
        bool returns, is_read;
    } CASES[] = {
        {PERF_RECORD_MISC_USER, PREEMPTED, 20, false, true},
        {PERF_RECORD_MISC_KERNEL, OUT, 20, false, true},
        {PERF_RECORD_MISC_USER, OUT, 20, false, false},
        {PERF_RECORD_MISC_USER, PREEMPTED, 900, false, false},
        {PERF_RECORD_MISC_USER, PREEMPTED, 20, true, false},
    };
    static struct perf_event_mmap_page control;
    struct ring ring = {.control = &control, .data = memory, .size = 2048};
    struct stopped_threads threads = {.ring = &ring};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        add_record(&ring, PERF_RECORD_SAMPLE, CASES[i].mode, MADE_TID, 1000 * i);
        add_record(&ring, PERF_RECORD_SWITCH, CASES[i].switched, MADE_TID,
                   1000 * i + CASES[i].after);
        add_record(&ring, PERF_RECORD_SWITCH, 0, MADE_TID + !CASES[i].returns, 1000 * i + 950);
        stopped_threads_scan(&threads);
        assert_int_equal(threads.count, CASES[i].is_read);
    }
}

int main(int count, char **words)
{
    seed_directory = count > 1 ? words[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_stands_on_the_call_of_the_loop_that_runs_it),
        cmocka_unit_test(frames_that_do_not_fit_the_native_stack_are_missed),
        cmocka_unit_test(a_call_of_the_loop_that_has_only_begun_shows_its_callers),
        cmocka_unit_test(new_code_at_an_old_address_has_its_own_name),
        cmocka_unit_test(a_circle_of_frames_or_of_threads_ends_the_walk),
        cmocka_unit_test(lines_are_found_in_both_forms_of_table),
        cmocka_unit_test(a_sample_gets_the_nearest_stack_of_its_own_thread),
        cmocka_unit_test(only_a_thread_that_stopped_at_its_sample_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
