/* Events by the names and fields of sysfs, on the made-up PMUs of fixtures/pmus. */
#include "collector/perf/pmu_event.h"
#include "tests/support/unit.h"

static struct perf_event_attr encoded(const char *spelling, const char *complaint)
{
    struct host_files files = {.root = "fixtures/pmus"};
    struct perf_event_attr attr = {0};
    struct error err = {0};
    assert_int_equal(pmu_event_encode(&files, span_of(spelling), &attr, &err), !complaint);
    assert_true(!complaint || strstr(err.cause, complaint) || strstr(err.remedy, complaint));
    host_files_release(&files);
    return attr;
}

static void fields_go_to_their_bits(void **state)
{
    (void)state;
    struct perf_event_attr attr = encoded("cpu/event=0x1c2,umask=3,inv,ldlat=30/", NULL);
    assert_int_equal(attr.type, 4);
    assert_int_equal(attr.config, 0x1008003c2);
    assert_int_equal(attr.config1, 30);
    assert_int_equal(encoded("cpu/config=0x55,config2=010/", NULL).config2, 10);
}

static void a_name_stands_for_its_fields_and_later_ones_win(void **state)
{
    (void)state;
    assert_int_equal(encoded("cpu/loads/", NULL).config, 0x1cd);
    assert_int_equal(encoded("cpu/loads/", NULL).config1, 3);
    assert_int_equal(encoded("cpu/loads,ldlat=8/", NULL).config1, 8);
    assert_int_equal(encoded("cpu/umask=2,port/", NULL).config, 0x2a1);
}

static void what_cannot_be_encoded_is_refused(void **state)
{
    (void)state;
    encoded("cpu/umask=0x100/", "does not fit its 8 bits");
    encoded("cpu/umask=-1/", "needs a number");
    encoded("cpu/port/", "umask needs a number");
    encoded("cpu/laods/", "Did you mean: loads?");
    encoded("cpu/period=1000/", "use -c or -F");
    encoded("cpu/filter=1/", "cannot set");
    encoded("cpu//", "not of the form");
    encoded("gpu/loads/", "Did you mean: cpu?");
}

static void a_bare_name_is_found_in_its_pmu(void **state)
{
    (void)state;
    struct host_files files = {.root = "fixtures/pmus"};
    struct near_names near = {.typed = "loads"};
    struct host_names found = pmu_event_find(&files, "loads", &near);
    assert_int_equal(found.names.count, 1);
    assert_string_equal(found.names.items[0], "cpu/loads/");
    host_names_release(&found);
    host_files_release(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_go_to_their_bits),
        cmocka_unit_test(a_name_stands_for_its_fields_and_later_ones_win),
        cmocka_unit_test(what_cannot_be_encoded_is_refused),
        cmocka_unit_test(a_bare_name_is_found_in_its_pmu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
