#include "collector/host/services.h"
#include "tests/support/unit.h"

#define ID "3f2a9c1b7d403f2a9c1b7d403f2a9c1b7d403f2a9c1b7d403f2a9c1b7d40aaaa"

static void a_cgroup_is_named_for_its_innermost_container_or_unit(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/system.slice/nginx.service", "nginx"},
        {"/system.slice/postgresql@15-main.service/workers", "postgresql@15-main"},
        {"/user.slice/user-1000.slice/user@1000.service/app.slice/editor.scope", "editor"},
        {"/system.slice/docker-" ID ".scope", "container-3f2a9c1b7d40"},
        {"/kubepods/burstable/pod1/" ID, "container-3f2a9c1b7d40"},
        {"/machine.slice/libpod-" ID ".scope/container", "container-3f2a9c1b7d40"},
        {"/batch/night", "batch/night"},
        {"/", "host"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text name = {0};
        service_of_cgroup(span_of(cases[i][0]), &name);
        assert_string_equal(text_string(&name), cases[i][1]);
        text_release(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cgroup_is_named_for_its_innermost_container_or_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
