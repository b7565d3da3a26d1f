#include "harness/run/figures.h"

#include "harness/run/process_tree.h"

#include <stdio.h>

/* A reaped worker's time passes to its parent in two figures, each rounded down to 10 ms. */
static const double REAPING_ERROR_NS = 20e6;
static const double ENOUGH_IN_PROCESSES = 0.8;

double process_time_since(struct subject *subject, uint64_t *before_ns)
{
    uint64_t now_ns = subject_cpu_ns(subject);
    double spent_ns = (double)now_ns - (double)*before_ns;
    *before_ns = now_ns;
    /* A worker that the server did not reap takes its time with it. */
    return spent_ns > -REAPING_ERROR_NS ? spent_ns : NAN;
}

/* Unreaped workers that come and go between two readings show only in the time of the CPUs. */
static double time_of_processes(const struct subject *subject, double process_ns, double cpus_ns)
{
    bool falls_short = process_ns < ENOUGH_IN_PROCESSES * cpus_ns;
    for (size_t i = 0; falls_short && i < subject->pids.ids.count; i++) {
        if (process_ignores_children(subject->pids.ids.items[i])) {
            return NAN;
        }
    }
    return process_ns >= 0 ? process_ns : NAN;
}

bool server_owns_cpus(const struct stage *stage)
{
    const struct ladder *ladder = stage->order->ladder;
    return !stage->order->is_crowded && !ladder_shares_cpus(ladder) &&
           subject_is_confined(&stage->subject, &ladder->server_cpus);
}

static void judge(struct run *run, const struct load_report *report)
{
    struct text problem = {0};
    if (report->errors > 0) {
        text_add_format(&problem, "%.0f socket errors or timeouts", report->errors);
    }
    if (report->non_2xx > 0) {
        text_add_format(&problem, "%s%.0f non-2xx answers", problem.length ? " and " : "",
                        report->non_2xx);
    }
    if (problem.length == 0 && (report->requests_per_second == 0 || report->requests == 0)) {
        text_add_string(&problem, "no request was answered");
    } else if (report->fault[0]) {
        text_add_format(&problem, "%s%s", problem.length ? ": " : "", report->fault);
    }
    snprintf(run->problem, sizeof run->problem, "%s", text_string(&problem));
    text_release(&problem);
}

static double percent_of(double spent_ns, double seconds, size_t cpus)
{
    return fmin(100, 100 * spent_ns / (seconds * 1e9 * (double)cpus));
}

void figures_set(struct load *load, const struct spending *spent)
{
    const struct stage *stage = load->stage;
    const struct ladder *ladder = stage->order->ladder;
    struct run *run = &stage->outcome->run;
    struct load_report report = load_take_report(load);
    /* The load's own time, if it tells it, leaves out what it took to start, as over ssh. */
    double seconds = report.requests / report.requests_per_second;
    seconds = seconds > 0 && isfinite(seconds) ? seconds : (double)spent->server.elapsed_ns / 1e9;
    double cpus_ns = (double)spent->server.busy_ns + spent->background_ns;
    double process_ns = time_of_processes(&stage->subject, spent->process_ns, cpus_ns);
    double server_ns = run->by_process ? process_ns : cpus_ns;
    size_t server_cpus = ladder->server_cpus.cpus.count;
    size_t threads = (size_t)stage->recipe.threads;
    size_t load_cpus = ladder->load_cpus.cpus.count;

    double *figures = run->figures;
    figures[FIGURE_RATE] = report.requests_per_second;
    figures[FIGURE_CPU] = server_ns / 1e3 / report.requests;
    figures[FIGURE_PROCESS_CPU] = process_ns / 1e3 / report.requests;
    figures[FIGURE_CPUS] = cpus_ns / 1e3 / report.requests;
    for (int i = 0; i < PERCENTILES; i++) {
        figures[FIGURE_P50 + i] = report.latency_us[i];
    }
    figures[FIGURE_INTERRUPTS] = (double)spent->server.interrupts / seconds;
    figures[FIGURE_SOFTIRQS] = (double)spent->server.softirqs / seconds;
    figures[FIGURE_SWITCHES] = spent->server.knows_context_switches
                                   ? (double)spent->server.context_switches / seconds
                                   : NAN;
    figures[FIGURE_SERVER_BUSY] = percent_of(server_ns, seconds, server_cpus);
    figures[FIGURE_LOAD_BUSY] =
        percent_of(spent->load_ns, seconds, threads < load_cpus ? threads : load_cpus);
    figures[FIGURE_BACKGROUND] = run->windows > 0 ? 100 * spent->background_ns / process_ns : NAN;
    figures[FIGURE_STEAL] = percent_of((double)spent->server.steal_ns, seconds, server_cpus);
    figures[FIGURE_REQUESTS] = report.requests;
    figures[FIGURE_ERRORS] = report.errors;
    figures[FIGURE_NON_2XX] = report.non_2xx;
    judge(run, &report);
}
