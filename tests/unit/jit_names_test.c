#include "collector/symbolize/jit_names.h"
#include "tests/support/memory_file.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Closes the descriptor. "" is no name. */
static void assert_name_in(int descriptor, uint64_t address, const char *expected)
{
    struct profile *profile = profile_new();
    struct naming naming = {.address = address};
    struct lookup lookup = lookup_start(&naming, 1, profile);
    jit_names_find(descriptor, &lookup);
    assert_string_equal(profile_string(profile, lookup.answers[0].locations.items[0].name),
                        expected);
    lookup_release(&lookup);
    profile_free(profile);
    close(descriptor);
}

static void assert_name(const char *map, uint64_t address, const char *expected)
{
    assert_name_in(memory_file_new(map, strlen(map)).descriptor, address, expected);
}

static void the_lines_of_node_the_jvm_and_python_are_read(void **state)
{
    (void)state;
    assert_name("7f00a000 1c4 JS:*work /app/a b.js:2:19\n", 0x7f00a010,
                "JS:*work /app/a b.js:2:19");
    assert_name("0x00007f0000001080 0x0000000000000200 int app.Work.run(int, long[])\n",
                0x7f0000001080, "int app.Work.run");
    assert_name("7f00b000 b py::Grid.fill:/app/a.py\n", 0x7f00b00a, "py::Grid.fill:/app/a.py");
    assert_name("1000 10 Lapp/Work;::run\n", 0x1000, "Lapp/Work:::run");
    assert_name("\xef\xbb\xbf"
                "A000\t10\tsaved on Windows \r\n",
                0xa000, "saved on Windows");
}

static void a_line_covers_no_more_than_its_size(void **state)
{
    (void)state;
    assert_name("1000 10 work\n", 0xfff, "");
    assert_name("1000 10 work\n", 0x1010, "");
    assert_name("1000 0 work\n", 0x1000, "");
    assert_name("ffffffffffffff00 2000 wraps\n", 0x1000, "");
}

static void a_line_that_is_unfinished_damaged_or_endless_is_passed_over(void **state)
{
    (void)state;
    assert_name("1000 10 work\n1000 10 half writ", 0x1000, "work");
    assert_name("1000 10 work\n1000 1z no\n10000000000001000 10 no\n1000\n\n", 0x1000, "work");
    struct text map = {0};
    text_add_format(&map, "1000 10 work\n1000 10 %0100000d\n2000 10 next\n", 0);
    assert_name(map.bytes, 0x1000, "work");
    assert_name(map.bytes, 0x2000, "next");
    text_release(&map);
}

static void of_a_map_beyond_the_limit_no_outdated_name_is_given(void **state)
{
    (void)state;
    static const char FIRST[] = "1000 10 outdated\n";
    static const char LAST[] = "\n1000 10 present\n";
    int descriptor = memory_file_new(FIRST, strlen(FIRST)).descriptor;
    assert_true(pwrite(descriptor, LAST, strlen(LAST), (off_t)3 << 30) > 0);
    assert_name_in(descriptor, 0x1000, "present");
}

static void the_last_line_that_covers_an_address_names_it(void **state)
{
    (void)state;
    enum {
        MOST = 70,
        LINES = 30
    };
    unsigned seed = 1;
    for (size_t count = 1; count <= MOST; count++) {
        struct naming namings[MOST];
        long expected[MOST] = {0};
        struct text map = {0};
        for (long line = 1; line <= LINES; line++) {
            size_t start = (size_t)rand_r(&seed) % count;
            size_t size = (size_t)rand_r(&seed) % (line % 5 ? 4 : count);
            text_add_format(&map, "%zx %zx %ld\n", start, size, line);
            for (size_t i = 0; i < count; i++) {
                namings[i].address = i;
                expected[i] = i - start < size ? line : expected[i];
            }
        }
        struct memory_file file = memory_file_new(map.bytes, map.length);
        struct profile *profile = profile_new();
        struct lookup lookup = lookup_start(namings, count, profile);
        jit_names_find(file.descriptor, &lookup);
        for (size_t i = 0; i < count; i++) {
            const char *name = profile_string(profile, lookup.answers[i].locations.items[0].name);
            assert_int_equal(strtol(name, NULL, 10), expected[i]);
        }
        lookup_release(&lookup);
        profile_free(profile);
        close(file.descriptor);
        text_release(&map);
    }
}

static void a_parents_map_names_only_what_is_unnamed_and_has_had_one_name(void **state)
{
    (void)state;
    static const char MAP[] = "10 10 parent's\n20 10 kept\n20 10 kept\n30 10 old\n30 20 new\n";
    static const char *const EXPECTED[] = {"own", "kept", "", "new"};
    const struct naming namings[] = {
        {.address = 0x10}, {.address = 0x20}, {.address = 0x30}, {.address = 0x40}};
    struct profile *profile = profile_new();
    struct lookup lookup = lookup_start(namings, COUNT_OF(namings), profile);
    lookup_set_function(&lookup, 0, "own");
    int descriptor = memory_file_new(MAP, strlen(MAP)).descriptor;
    jit_names_find_inherited(descriptor, &lookup);
    for (size_t i = 0; i < COUNT_OF(namings); i++) {
        assert_string_equal(profile_string(profile, lookup.answers[i].locations.items[0].name),
                            EXPECTED[i]);
    }
    close(descriptor);
    lookup_release(&lookup);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lines_of_node_the_jvm_and_python_are_read),
        cmocka_unit_test(a_line_covers_no_more_than_its_size),
        cmocka_unit_test(a_line_that_is_unfinished_damaged_or_endless_is_passed_over),
        cmocka_unit_test(of_a_map_beyond_the_limit_no_outdated_name_is_given),
        cmocka_unit_test(the_last_line_that_covers_an_address_names_it),
        cmocka_unit_test(a_parents_map_names_only_what_is_unnamed_and_has_had_one_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
