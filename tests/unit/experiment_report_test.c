/* What the reports of an experiment say of made-up results. */
#include "analyzer/flame/markup.h"
#include "harness/report/conclusion.h"
#include "harness/report/markdown.h"
#include "harness/report/page.h"
#include "harness/report/plain.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Figures are multiples of a base, and 0 stands for 1. */
struct made_step {
    const char *name;
    double cpu;
    double rate;
    double p99;
    double noise; /* on logarithms, up and down in turn */
    double load_busy;
    const char *fixed_rate;
};

static double figure_of(double base, double multiple, double disturbance)
{
    return base * (multiple == 0 ? 1 : multiple) * exp(disturbance);
}

static struct run make_start(const struct made_step *step, long round)
{
    struct run run = {.round = round, .sitting = 1, .boot = "boot", .windows = 50};
    /* Starts differ far more than steps do. */
    double disturbance = 0.1 * (double)round + (round % 2 ? step->noise : -step->noise);
    run.figures[FIGURE_CPU] = figure_of(20, step->cpu, disturbance);
    run.figures[FIGURE_RATE] = figure_of(50000, step->rate, disturbance);
    run.figures[FIGURE_P99] = figure_of(500, step->p99, disturbance);
    run.figures[FIGURE_SERVER_BUSY] = 99;
    run.figures[FIGURE_LOAD_BUSY] = step->load_busy;
    return run;
}

/* The steps end with one that has no name. */
static struct results *make_results(long starts, const struct made_step *steps)
{
    struct results *results = results_new();
    string_replace(&results->title, "Made up");
    json_decref(results->conditions);
    results->conditions = json_pack("{ss}", "method", "windows");
    results->complete = true;
    for (const struct made_step *step = steps; step->name; step++) {
        struct step_result result = {.name = string_copy(step->name),
                                     .settings = json_pack("{ss*}", "rate", step->fixed_rate)};
        for (long round = 1; round <= starts; round++) {
            ARRAY_PUSH(result.measured.runs, make_start(step, round));
        }
        ARRAY_PUSH(results->steps, result);
    }
    return results;
}

#define RESULTS(starts, ...) make_results(starts, (const struct made_step[]){__VA_ARGS__, {0}})

/* Frees the results. */
static void assert_concludes(struct results *results, const char *expected)
{
    struct sentences conclusion = conclusion_of(results);
    char *text = sentences_join(&conclusion, " ");
    assert_string_equal(text, expected);
    free(text);
    sentences_release(&conclusion);
    results_free(results);
}

static char *written(void (*write)(const struct results *, FILE *), const struct results *results)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    write(results, stream);
    fclose(stream);
    return text;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

/* With four starts and noise of 0.01, t = 3.182 times 0.01 / sqrt(3) is detectable: 1.85%. */
static void it_tells_what_helped_what_hurt_the_whole_and_what_was_unseen(void **state)
{
    (void)state;
    assert_concludes(
        RESULTS(4, {.name = "A"}, {"B", .noise = 0.01}, {"C", .cpu = 0.9}, {"D", .cpu = 0.72},
                {"E", .cpu = 0.756, .noise = 0.001}),
        "\"D\" cut CPU time per request by 20.0% and \"C\" by 10.0%, but \"E\" raised it by 5.0%; "
        "against \"A\", the whole ladder cut it by 24.4%. Any change to CPU time per request from "
        "\"B\" was too small to see (1.9% would have shown).");
}

static void a_large_change_within_noise_is_not_claimed(void **state)
{
    (void)state;
    assert_concludes(RESULTS(4, {.name = "A"}, {"B", .cpu = 0.9, .noise = 0.1}),
                     "Any change to CPU time per request from \"B\" was too small to see (20.2% "
                     "would have shown).");
}

static void requests_a_second_count_only_if_the_load_had_time_to_spare(void **state)
{
    (void)state;
    assert_concludes(RESULTS(4, {.name = "A"}, {"B", .cpu = 0.8, .rate = 1.25, .noise = 0.01}),
                     "\"B\" cut CPU time per request by 20.0%. \"B\" raised requests a second by "
                     "25.0%.");
    assert_concludes(
        RESULTS(4, {"A", .load_busy = 95}, {"B", .cpu = 0.8, .rate = 1.25, .noise = 0.01}),
        "\"B\" cut CPU time per request by 20.0%.");
}

static void latency_leads_at_a_fixed_rate(void **state)
{
    (void)state;
    struct results *results =
        RESULTS(4, {"A", .fixed_rate = "50000"},
                {"B", .cpu = 1.1, .rate = 1.5, .p99 = 0.5, .noise = 0.01, .fixed_rate = "50000"});
    char *page = written(page_write, results);
    assert_true(strstr(page, ">p99<") < strstr(page, ">CPU µs/request<"));
    assert_ptr_equal(strstr(page, "<figure"), strstr(page, "<figure class=\"p99_us\""));
    assert_null(strstr(page, "+50.0%"));
    free(page);
    assert_concludes(results,
                     "\"B\" cut p99 latency by 50.0%. \"B\" raised CPU time per request by 10.0%.");
}

static void it_says_why_there_is_no_verdict(void **state)
{
    (void)state;
    assert_concludes(RESULTS(0, {.name = "A"}),
                     "No step has a valid start, so there is nothing to compare.");
    assert_concludes(RESULTS(1, {.name = "A"}),
                     "Only \"A\" ran (55,259 requests a second, 22.10 µs CPU time per request, "
                     "553 µs p99 latency), so there is nothing to compare.");
    struct results *unfinished = RESULTS(1, {.name = "A"}, {"B", .cpu = 0.5});
    unfinished->complete = false;
    assert_concludes(
        unfinished,
        "So far, there is no verdict on \"B\", since that takes two starts of each step.");
    assert_concludes(RESULTS(4, {.name = "A"}, {"B", .cpu = NAN, .rate = 2, .load_busy = 95}),
                     "There is no verdict on \"B\", since CPU time per request was not measured.");
}

static void every_report_opens_with_the_conclusion_and_the_terminal_fits(void **state)
{
    (void)state;
    struct results *results = RESULTS(
        4,
        {.name = "A step whose name goes on and on, far beyond the room that a table has for it"},
        {"<b>", .cpu = 0.5, .noise = 0.01}, {"C", .cpu = 30, .rate = 30, .p99 = 3000});
    char *plain = written(plain_write, results);
    assert_ptr_equal(strstr(plain, "\"<b>\" cut CPU"), plain);
    for (const char *line = plain; *line; line += strcspn(line, "\n") + 1) {
        assert_in_range(markup_columns(line, strcspn(line, "\n")), 0, 100);
    }
    char *markdown = written(markdown_write, results);
    assert_ptr_equal(strstr(markdown, "# Made up\n\n\"&lt;b>\" cut CPU"), markdown);
    char *page = written(page_write, results);
    assert_non_null(strstr(page, "</h1>\n<div id=\"conclusion\">\n<p>&quot;&lt;b&gt;&quot; cut"));
    free(plain);
    free(markdown);
    free(page);
    results_free(results);
}

static void only_an_interval_that_runs_off_a_chart_is_marked(void **state)
{
    (void)state;
    const struct {
        double noise;
        size_t marks; /* two ends in each of three charts */
    } cases[] = {{0.01, 0}, {0.3, 6}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct results *results = RESULTS(4, {.name = "A"}, {"B", .noise = cases[i].noise});
        char *page = written(page_write, results);
        assert_int_equal(occurrences(page, "class=\"beyond\""), cases[i].marks);
        free(page);
        results_free(results);
    }
}

static void no_axis_shows_a_fall_of_more_than_all(void **state)
{
    (void)state;
    struct results *results = RESULTS(4, {.name = "A"}, {"B", .cpu = 2.9, .noise = 0.001});
    char *page = written(page_write, results);
    assert_non_null(strstr(page, ">-100%</span><span style=\"left:33.3%\">0</span>"));
    assert_non_null(strstr(page, "<circle cx=\"96.7%\""));
    free(page);
    results_free(results);
}

static void a_timeline_is_drawn_for_the_steps_that_have_one(void **state)
{
    (void)state;
    struct results *results = RESULTS(2, {.name = "Old"}, {.name = "New"});
    char *page = written(page_write, results);
    assert_null(strstr(page, "id=\"timelines\""));
    free(page);
    struct cpu_timeline *timeline = &results->steps.items[1].timeline;
    ARRAY_PUSH(timeline->intervals,
               {1000, {[CPU_USER] = 50, [CPU_SOFTIRQ] = 30, [CPU_IDLE] = 120}});
    ARRAY_PUSH(timeline->intervals, {1500, {[CPU_SOFTIRQ] = 90, [CPU_IRQ] = 10}});
    page = written(page_write, results);
    assert_non_null(strstr(page, "y=\"60.0%\" width=\"64.00%\" height=\"15.0%\"><title>0.0 to 1.0 "
                                 "s: softirq 15%"));
    assert_non_null(strstr(page, "New <small>2 CPUs</small>"));
    assert_non_null(strstr(page, "1.0 to 1.5 s: interrupt 10%"));
    assert_non_null(strstr(page, "softirq <span class=\"value\">40%"));
    assert_int_equal(occurrences(page, "<li class=\"softirq\">"), 1);
    free(page);
    results_free(results);
}

static void interrupts_stand_beside_ret_from_intr_when_packets_arrive_by_another(void **state)
{
    (void)state;
    struct results *results = RESULTS(2, {.name = "A"});
    sentences_add(&results->symbols, "ret_from_intr");
    struct step_result *step = &results->steps.items[0];
    step->shares = memory_new(1, sizeof *step->shares);
    step->interrupts_share = 40;
    char *plain = written(plain_write, results);
    assert_null(strstr(plain, "@interrupts"));
    free(plain);
    step->has_other_interrupt = true;
    plain = written(plain_write, results);
    assert_non_null(strstr(plain, "Step  ret_from_intr  @interrupts\n"
                                  "A              0.0%        40.0%\n"
                                  "ret_from_intr is zero because"));
    free(plain);
    results_free(results);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_tells_what_helped_what_hurt_the_whole_and_what_was_unseen),
        cmocka_unit_test(a_large_change_within_noise_is_not_claimed),
        cmocka_unit_test(requests_a_second_count_only_if_the_load_had_time_to_spare),
        cmocka_unit_test(latency_leads_at_a_fixed_rate),
        cmocka_unit_test(it_says_why_there_is_no_verdict),
        cmocka_unit_test(every_report_opens_with_the_conclusion_and_the_terminal_fits),
        cmocka_unit_test(only_an_interval_that_runs_off_a_chart_is_marked),
        cmocka_unit_test(no_axis_shows_a_fall_of_more_than_all),
        cmocka_unit_test(a_timeline_is_drawn_for_the_steps_that_have_one),
        cmocka_unit_test(interrupts_stand_beside_ret_from_intr_when_packets_arrive_by_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
