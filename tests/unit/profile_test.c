#include "model/cpu_list.h"
#include "model/profile.h"
#include "tests/support/unit.h"

static uint32_t stack_of(struct profile *profile, uint32_t parent, const char *name)
{
    return profile_stack(profile, parent, profile_named_frame(profile, name, FRAME_USER));
}

static void equal_stacks_share_one_row(void **state)
{
    (void)state;
    struct error err;
    struct profile *profile = profile_new();
    for (int i = 0; i < 1000; i++) {
        uint32_t stack = stack_of(profile, stack_of(profile, STACK_EMPTY, "main"), "fire");
        struct row row = {.stack = stack};
        assert_true(profile_add(profile, row, (struct value){1, 3}, &err));
    }
    assert_int_equal(profile->rows.count, 1);
    assert_int_equal(profile_value(profile, 0).weight, 3000);
    assert_int_equal(profile->stacks.count, 3);
    profile_free(profile);
}

static void an_hour_of_samples_merges_into_few_slices(void **state)
{
    (void)state;
    struct error err;
    struct profile *profile = profile_new();
    struct row row = {.stack = stack_of(profile, STACK_EMPTY, "main")};
    for (uint64_t second = 0; second < 3200; second++) {
        row.slice = row_table_slice(&profile->rows, second * 1000000000);
        assert_true(profile_add(profile, row, (struct value){1, 1}, &err));
        /* A second event, which begins late and has a sample in one second of four. */
        if (second >= 1600 && second % 4 == 0) {
            assert_true(row_table_add(&profile->rows, row, 1, (struct value){1, 7}, &err));
        }
    }
    assert_int_equal(profile->rows.slice_ns, 32000000000);
    assert_int_equal(profile->rows.count, 100);
    for (size_t i = 0; i < profile->rows.count; i++) {
        assert_int_equal(profile_value(profile, i).samples, 32);
        assert_int_equal(row_table_value(&profile->rows, i, 1).weight, i < 50 ? 0 : 8 * 7);
    }
    profile_free(profile);
}

static void a_total_that_overflows_is_refused(void **state)
{
    (void)state;
    struct error err;
    struct profile *profile = profile_new();
    assert_true(profile_add(profile, (struct row){0}, (struct value){.samples = INT64_MAX}, &err));
    assert_false(profile_add(profile, (struct row){0}, (struct value){.samples = 1}, &err));
    assert_int_equal(profile_total(profile).samples, INT64_MAX);
    profile_free(profile);
}

static void an_event_has_one_kind_in_every_spelling(void **state)
{
    (void)state;
    const struct {
        const char *name;
        enum event_kind kind;
    } cases[] = {
        {"", EVENT_UNKNOWN},
        {"cpu-clock", EVENT_CLOCK},
        {"task-clock:u", EVENT_CLOCK},
        {"cpu-clock/period=1000/", EVENT_CLOCK},
        {"cpu", EVENT_RUNTIME_CLOCK},
        {"cycles:Pu", EVENT_CYCLES},
        {"cpu_core/cycles/", EVENT_CYCLES},
        {"UNHALTED_CORE_CYCLES", EVENT_CYCLES},
        {"stalled-cycles-frontend", EVENT_OTHER},
        {"cpu/event=0x2e/", EVENT_OTHER},
        {"clk:set-clock-rate", EVENT_OTHER},
        {"page-faults", EVENT_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(event_kind_word(event_kind_named(cases[i].name)),
                            event_kind_word(cases[i].kind));
    }
}

static void a_cpu_list_is_sorted_and_joined(void **state)
{
    (void)state;
    struct error err;
    struct cpu_list list = {0};
    struct text text = {0};
    assert_true(cpu_list_parse(&list, "8, 2-3,0-2,255\n", &err));
    cpu_list_format(&list, &text);
    assert_string_equal(text_string(&text), "0-3,8,255");
    text_release(&text);
    cpu_list_release(&list);

    const char *wrong[] = {"", "3-1", "1,", "-1", "1-", "a", "0 1", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(cpu_list_parse(&list, wrong[i], &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_share_one_row),
        cmocka_unit_test(an_hour_of_samples_merges_into_few_slices),
        cmocka_unit_test(a_total_that_overflows_is_refused),
        cmocka_unit_test(an_event_has_one_kind_in_every_spelling),
        cmocka_unit_test(a_cpu_list_is_sorted_and_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
