#include "analyzer/query/groups.h"
#include "tests/support/unit.h"

#include <string.h>

static void expect_function(const char *name, const char *function)
{
    assert_int_equal(name_without_clone(name), strlen(function));
}

static void a_clone_belongs_to_its_function(void **state)
{
    (void)state;
    expect_function("parse.cold", "parse");
    expect_function("parse.cold.12", "parse");
    expect_function("parse.isra.0.constprop.1.cold", "parse");
    expect_function("parse.llvm.12345678901234567890", "parse");
    expect_function("ns::get(int) [clone .part.0] [clone .cold]", "ns::get(int)");
}

static void other_dotted_names_stay_whole(void **state)
{
    (void)state;
    const char *names[] = {".cold",  "main.func1.2", "cache.(*Entry).cold", "a.B.part.1",
                           "x.isra", "[libc.so.6]",  "parse.colder",        "7",
                           ""};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        expect_function(names[i], names[i]);
    }
}

static void each_alias_leads_to_its_own_row(void **state)
{
    (void)state;
    for (const struct group *group = groups; group->name; group++) {
        assert_ptr_equal(group_find(group->name), group);
        for (const char *const *name = group->names; group->kind == GROUP_ALIASES && *name;
             name++) {
            assert_null(strchr(*name, '*'));
            assert_ptr_equal(group_find(*name), group);
        }
    }
    assert_null(group_find("common_interrupts"));
}

static void every_prefix_is_long_enough_for_the_sieve(void **state)
{
    (void)state;
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    for (const struct group *group = groups; group->name; group++) {
        for (const char *const *name = group->names; *name; name++) {
            assert_true(strcspn(*name, "*") >= 4);
            assert_true(name_sieve_passes(&sieve, *name));
        }
    }
}

static void a_group_covers_prefixes_and_clones_and_can_end(void **state)
{
    (void)state;
    const struct group *qdisc = group_find("@qdisc");
    assert_int_equal(group_role(qdisc, "htb_dequeue"), GROUP_ENTERS);
    assert_int_equal(group_role(qdisc, "__qdisc_run.part.0"), GROUP_ENTERS);
    assert_int_equal(group_role(qdisc, "__qdisc_runs"), GROUP_PASSES);
    assert_int_equal(group_role(qdisc, "htb"), GROUP_PASSES);
    assert_int_equal(group_role(qdisc, "dev_hard_start_xmit"), GROUP_LEAVES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clone_belongs_to_its_function),
        cmocka_unit_test(other_dotted_names_stay_whole),
        cmocka_unit_test(each_alias_leads_to_its_own_row),
        cmocka_unit_test(every_prefix_is_long_enough_for_the_sieve),
        cmocka_unit_test(a_group_covers_prefixes_and_clones_and_can_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
