/* What goes into a run's commands, and what is read from their output. */
#include "harness/load/wrk.h"
#include "harness/plan/command.h"
#include "harness/plan/ladder_setup.h"
#include "harness/plan/recipe.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void a_filled_in_value_stays_text_however_its_place_is_quoted(void **state)
{
    (void)state;
    const char *value = "a b'c\"d$HOME`e`\\f;g*&(h";
    const char *const commands[] = {"printf %s {url}",
                                    "printf %s '{url}'",
                                    "printf %s \"{url}\"",
                                    "printf %s \"$(printf %s {url})\"",
                                    ": # it's a comment\nprintf %s {url}",
                                    ": ' #'; printf %s {url}"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct text filled = {0};
        command_fill(&filled, commands[i], (struct placeholder[]){{"url", value}, {0}});
        FILE *shell = popen(text_string(&filled), "r");
        char printed[100] = "";
        assert_non_null(fgets(printed, sizeof printed, shell));
        assert_int_equal(pclose(shell), 0);
        assert_string_equal(printed, value);
        text_release(&filled);
    }
}

static void other_braces_belong_to_the_shell(void **state)
{
    (void)state;
    const char *command = "echo ${port} %{port} {} {a,b} | awk '{print}'";
    struct text filled = {0};
    command_fill(&filled, command, (struct placeholder[]){{"port", "80"}, {0}});
    assert_string_equal(text_string(&filled), command);
    text_release(&filled);
}

static void masks_reach_beyond_thirty_two_cpus(void **state)
{
    (void)state;
    struct text mask = {0};
    recipe_add_mask(&mask, (int[]){0, 3, 31, 65}, 4);
    assert_string_equal(text_string(&mask), "2,00000000,80000009");
    text_release(&mask);
}

static void cpus_are_halved_whatever_their_numbers(void **state)
{
    (void)state;
    struct error err;
    struct cpu_list allowed = {0};
    assert_true(cpu_list_parse(&allowed, "2,5,8-10", &err));
    const char *text = "[step Locality]\nxps = on\nsteer = on\n";
    struct plan *plan = plan_parse("plan.ini", text, strlen(text), &err);
    struct ladder *ladder = ladder_new(plan, &allowed, false, &err);
    assert_int_equal(ladder->server_cpus.cpus.count, 2);
    assert_int_equal(ladder->load_cpus.cpus.items[0], 8);
    assert_int_equal(ladder->steps.items[0].omitted.list.count, 0);
    char *xps = recipe_knob_command(ladder, ladder->steps.items[0].settings.items[0], SIDE_SERVER);
    assert_non_null(strstr(xps, "'4 20'"));
    free(xps);
    ladder_free(ladder);
    plan_free(plan);
    cpu_list_release(&allowed);
}

static void latency_is_read_in_every_unit_and_errors_are_summed(void **state)
{
    (void)state;
    struct load_report report;
    struct error err;
    assert_true(wrk_parse(&report,
                          "    Latency     1.67ms    1.36ms   7.71ms   99.00%\r\n"
                          " 50.000%  812.00us\r\n     75%    1.00ms\r\n     90%    1.50ms\r\n"
                          "     99%    2.25s \r\n 99.990%    1.50m\r\n 50.000%  1.00us\r\n"
                          "  5400 requests in 1.00m, 1.2MB read\r\n"
                          "  Socket errors: connect 1, read 20, write 300, timeout 4000\r\n"
                          "  Non-2xx or 3xx responses: 7\r\nRequests/sec:     90.25\r\n",
                          &err));
    const double latencies[] = {812, 1500, 2.25e6, 90e6};
    for (size_t i = 0; i < COUNT_OF(latencies); i++) {
        assert_true(report.latency_us[i] == latencies[i]);
    }
    assert_true(report.requests == 5400 && report.requests_per_second == 90.25);
    assert_true(report.errors == 4321 && report.non_2xx == 7);
}

static void what_a_load_does_not_print_is_unknown(void **state)
{
    (void)state;
    struct load_report report;
    struct error err;
    assert_true(wrk_parse(&report, "Requests/sec: 12", &err));
    assert_true(isnan(report.requests) && isnan(report.latency_us[P99_99]));
}

static void a_doubtful_rate_is_refused(void **state)
{
    (void)state;
    const char *const outputs[] = {"", "Requests/sec: nan", "Requests/sec: 1,234.5",
                                   "Requests/sec: -5", "Requests/sec: 1\nRequests/sec: 2\n"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        struct load_report report;
        struct error err;
        assert_false(wrk_parse(&report, outputs[i], &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filled_in_value_stays_text_however_its_place_is_quoted),
        cmocka_unit_test(other_braces_belong_to_the_shell),
        cmocka_unit_test(masks_reach_beyond_thirty_two_cpus),
        cmocka_unit_test(cpus_are_halved_whatever_their_numbers),
        cmocka_unit_test(latency_is_read_in_every_unit_and_errors_are_summed),
        cmocka_unit_test(what_a_load_does_not_print_is_unknown),
        cmocka_unit_test(a_doubtful_rate_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
