#include "analyzer/output/percent.h"
#include "analyzer/output/trust.h"
#include "tests/support/unit.h"

#include <math.h>

static void add(struct profile *profile, uint32_t flags, uint64_t samples, uint64_t weight)
{
    struct error err;
    struct row row = {.flags = flags};
    assert_true(profile_add(profile, row, (struct value){samples, weight}, &err));
}

static void expect_line(struct profile *profile, const char *expected)
{
    struct text line = {0};
    trust_line(profile, &line);
    assert_string_equal(text_string(&line), expected);
    text_release(&line);
    profile_free(profile);
}

static struct profile *recording(void)
{
    struct profile *profile = profile_new();
    profile->quality = (struct quality){.knows_lost = true,
                                        .known_flags = ROW_INCOMPLETE | ROW_STITCHED | ROW_UNKNOWN,
                                        .kernel = ANSWER_YES};
    return profile;
}

static void a_clean_recording_gets_one_short_line(void **state)
{
    (void)state;
    struct profile *profile = recording();
    add(profile, 0, 9864, 9864);
    add(profile, ROW_UNKNOWN, 10, 10);
    expect_line(profile,
                "9,874 samples: 0 lost, 0.0% incomplete, 0.1% unknown, kernel stacks included");
}

static void every_flaw_is_named_however_small(void **state)
{
    (void)state;
    struct profile *profile = recording();
    profile->quality.lost = 1000;
    profile->quality.throttled = 1;
    profile->quality.kernel = ANSWER_NO;
    add(profile, ROW_STITCHED, 8999, 8999);
    add(profile, ROW_INCOMPLETE, 1, 1);
    expect_line(profile, "9,000 samples: 1,000 lost (10.0%), throttled 1 time, <0.1% incomplete, "
                         ">99.9% stitched, 0.0% unknown, no kernel stacks");
}

static void what_the_input_cannot_tell_is_not_called_zero(void **state)
{
    (void)state;
    struct profile *profile = profile_new();
    profile->quality.kernel = ANSWER_YES;
    profile->quality.lower_bounds = true;
    add(profile, 0, 1, 1);
    expect_line(profile,
                "1 sample: kernel stacks included; the input cannot tell how many are lost, "
                "incomplete or unknown; narrow frames were left out, so shares are lower "
                "bounds");
}

static void the_flaws_of_waits_go_by_their_time(void **state)
{
    (void)state;
    struct profile *profile = recording();
    profile->events[0].kind = EVENT_OFF_CPU;
    profile->events[0].unit = unit_named("microseconds");
    add(profile, 0, 99, 1000);
    add(profile, ROW_INCOMPLETE, 1, 3000);
    expect_line(profile, "100 samples, 4,000 microseconds off-CPU: 0 lost, 75.0% incomplete, "
                         "0.0% unknown, kernel stacks included");
}

static void only_none_and_all_are_spelled_so(void **state)
{
    (void)state;
    assert_string_equal(percent_text(0).digits, "0.0%");
    assert_string_equal(percent_text(0.049).digits, "<0.1%");
    assert_string_equal(percent_text(0.05).digits, "0.1%");
    assert_string_equal(percent_text(99.95).digits, ">99.9%");
    assert_string_equal(percent_text(100).digits, "100.0%");
    assert_string_equal(percent_text(NAN).digits, "n/a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_recording_gets_one_short_line),
        cmocka_unit_test(every_flaw_is_named_however_small),
        cmocka_unit_test(what_the_input_cannot_tell_is_not_called_zero),
        cmocka_unit_test(the_flaws_of_waits_go_by_their_time),
        cmocka_unit_test(only_none_and_all_are_spelled_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
