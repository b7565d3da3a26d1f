#include "server/json.h"
#include "tests/support/unit.h"

static void members_are_joined_and_their_strings_escaped(void **state)
{
    (void)state;
    const struct json_member members[] = {{"a\"b", "1\\2\n"}, {"", "caf\xc3\xa9"}};
    char storage[100] = {0};
    struct buffer output = {.bytes = storage, .capacity = sizeof storage - 1};
    json_write_object(&output, members, 2);
    assert_string_equal(storage, "{\"a\\u0022b\":\"1\\u005c2\\u000a\",\"\":\"caf\xc3\xa9\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_joined_and_their_strings_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
