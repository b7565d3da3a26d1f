#include "model/base/escape.h"
#include "model/base/memory.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(literal) ((struct span){literal, sizeof(literal) - 1})

static void an_invalid_character_ends_where_a_browser_ends_it(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        struct character first;
    } cases[] = {
        {"\xc3\xa9z", {0xe9, 2}},
        {"\xf4\x8f\xbf\xbf", {UNICODE_LAST, 4}},
        {"\x80\x80", {UNICODE_INVALID, 1}},
        {"\xc0\xaf", {UNICODE_INVALID, 1}},         /* overlong */
        {"\xe0\x80\xaf", {UNICODE_INVALID, 1}},     /* overlong */
        {"\xed\xa0\x80", {UNICODE_INVALID, 1}},     /* a surrogate */
        {"\xf4\x90\x80\x80", {UNICODE_INVALID, 1}}, /* past the last character */
        {"\xe2\x82z", {UNICODE_INVALID, 2}},
        {"\xf0\x9f\x94", {UNICODE_INVALID, 3}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct character first = utf8_decode(span_of(cases[i].bytes));
        assert_int_equal(first.code_point, cases[i].first.code_point);
        assert_int_equal(first.length, cases[i].first.length);
    }
}

static void only_the_start_of_a_valid_character_is_unfinished(void **state)
{
    (void)state;
    assert_int_equal(utf8_unfinished_length(BYTES("a\xf0\x9f\x94")), 3);
    assert_int_equal(utf8_unfinished_length(BYTES("\xc3")), 1);
    assert_int_equal(utf8_unfinished_length(BYTES("\xf0\x9f\x94\xa5")), 0);
    assert_int_equal(utf8_unfinished_length(BYTES("\x80\x80\x80\x80")), 0);
}

static void assert_wide_text(struct span input, bool is_last, const char *wanted, size_t left)
{
    const struct wide_encoding *encoding = wide_encoding_of(input);
    assert_non_null(encoding);
    char output[32] = {0};
    wide_to_utf8(encoding, &input, is_last, output, sizeof output - 1);
    assert_string_equal(output, wanted);
    assert_int_equal(input.length, left);
}

static void wide_text_becomes_utf8_in_either_byte_order(void **state)
{
    (void)state;
    const char *fire = UTF8_BYTE_ORDER_MARK "\xf0\x9f\x94\xa5";
    assert_wide_text(BYTES("\xff\xfe\x3d\xd8\x25\xdd"), true, fire, 0);
    assert_wide_text(BYTES("\xfe\xff\xd8\x3d\xdd\x25"), true, fire, 0);
    assert_wide_text(BYTES("\xff\xfe\0\0\x25\xf5\x01\0"), true, fire, 0);
    assert_wide_text(BYTES("\0\0\xfe\xff\0\x01\xf5\x25"), true, fire, 0);
    assert_null(wide_encoding_of(BYTES("main;work 1\n")));
}

static void half_a_surrogate_pair_waits_for_more_or_is_replaced(void **state)
{
    (void)state;
    assert_wide_text(BYTES("\xff\xfe\x3d\xd8"), false, UTF8_BYTE_ORDER_MARK, 2);
    assert_wide_text(BYTES("\xff\xfe\x3d\xd8"), true, UTF8_BYTE_ORDER_MARK "\xef\xbf\xbd", 0);
    assert_wide_text(BYTES("\xff\xfe\x3d\xd8z\0"), true, UTF8_BYTE_ORDER_MARK "\xef\xbf\xbdz", 0);
}

static void a_character_follows_the_first_rule_that_covers_it(void **state)
{
    (void)state;
    static const struct escape_rule rules[] = {
        {'\n', '\n', ESCAPE_REPLACE, .replacement = "/"},
        {0x00, 0x7f, .style = ESCAPE_HEX_BYTES},
        {0x80, 0x9f, .style = ESCAPE_CODE_POINT},
        {UNICODE_INVALID, UNICODE_INVALID, ESCAPE_SHIFT, .base = 0},
        {0},
    };
    struct text text = {0};
    escape_add(&text, BYTES("x\ny\0\x7f\xc2\x9b\xe2\x82\xac\xe9z"), rules);
    assert_string_equal(text.bytes, "x/y\\x00\\x7f\\u009b\xe2\x82\xac\xc3\xa9z");
    text_release(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invalid_character_ends_where_a_browser_ends_it),
        cmocka_unit_test(only_the_start_of_a_valid_character_is_unfinished),
        cmocka_unit_test(wide_text_becomes_utf8_in_either_byte_order),
        cmocka_unit_test(half_a_surrogate_pair_waits_for_more_or_is_replaced),
        cmocka_unit_test(a_character_follows_the_first_rule_that_covers_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
