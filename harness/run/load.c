#include "harness/run/load.h"

#include "analyzer/save.h"
#include "collector/host/clock.h"
#include "collector/host/meter.h"
#include "collector/recorder.h"
#include "harness/load/wrk.h"
#include "harness/run/process_tree.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const uint64_t SAMPLING_TURN_NS = 50 * MILLISECOND_NS;

/* What was used while the load ran. */
struct spending {
    struct host_usage server;
    struct host_usage load;
    double process_ns;
};

/* Takes samples meanwhile, if there is a recorder. Returns the job once it has ended well. */
static struct job *apply(struct subject *subject, const char *role, const char *command,
                         long seconds, struct recorder *recorder, struct error *err)
{
    struct shell *shell = subject->shell;
    uint64_t deadline = shell_deadline(shell) + (uint64_t)seconds * SECOND_NS;
    struct job *job = shell_start(shell, role, command, &subject->network->sites[SIDE_LOAD], err);
    if (!job) {
        return NULL;
    }
    bool good = true;
    while (recorder && good && !job->ended && clock_now_ns() < deadline &&
           recorder_run(recorder, recorder_elapsed_ns(recorder) + SAMPLING_TURN_NS)) {
        good = shell_pause(shell, 0, err);
    }
    good = good && shell_await(shell, job, deadline, err);
    if (!job->ended) {
        kill(-job->pid, SIGKILL);
    }
    return good && job_succeeded(job, err) ? job : NULL;
}

bool load_warm_up(struct subject *subject, const struct ladder *ladder, struct error *err)
{
    supervisor_announce(subject->shell->supervisor, "warming up");
    const char *command = subject->recipe->warmup;
    return !command || apply(subject, "the warm-up", command, ladder->warmup, NULL, err);
}

static bool read_report(const struct job *job, struct wrk_report *report, struct error *err)
{
    struct text output = {0};
    job_output(job, &output);
    struct error fault;
    bool good = wrk_parse(report, text_string(&output), &fault) || job_blame(job, fault.cause, err);
    text_release(&output);
    return good;
}

static void judge(struct run *run, const struct wrk_report *report)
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
    }
    snprintf(run->problem, sizeof run->problem, "%s", text_string(&problem));
    text_release(&problem);
}

static double percent_of(double spent_ns, double seconds, size_t cpus)
{
    return fmin(100, 100 * spent_ns / (seconds * 1e9 * (double)cpus));
}

static void set_figures(struct run *run, const struct ladder *ladder, long threads,
                        const struct wrk_report *report, const struct spending *spent)
{
    /* The load's own time, if it tells it, leaves out what it took to start, as over ssh. */
    double seconds = report->requests / report->requests_per_second;
    seconds = seconds > 0 && isfinite(seconds) ? seconds : (double)spent->server.elapsed_ns / 1e9;
    double requests = report->requests_per_second * seconds;
    double server_ns = run->by_process ? spent->process_ns : (double)spent->server.busy_ns;
    size_t server_cpus = ladder->server_cpus.cpus.count;
    size_t load_cpus = ladder->load_cpus.cpus.count;

    double *figures = run->figures;
    figures[FIGURE_RATE] = report->requests_per_second;
    figures[FIGURE_CPU] = server_ns / 1e3 / requests;
    figures[FIGURE_PROCESS_CPU] = spent->process_ns / 1e3 / requests;
    for (int i = 0; i < PERCENTILES; i++) {
        figures[FIGURE_P50 + i] = report->latency_us[i];
    }
    figures[FIGURE_INTERRUPTS] = (double)spent->server.interrupts / seconds;
    figures[FIGURE_SOFTIRQS] = (double)spent->server.softirqs / seconds;
    figures[FIGURE_SWITCHES] = spent->server.knows_context_switches
                                   ? (double)spent->server.context_switches / seconds
                                   : NAN;
    figures[FIGURE_SERVER_BUSY] = percent_of(server_ns, seconds, server_cpus);
    figures[FIGURE_LOAD_BUSY] =
        percent_of((double)spent->load.busy_ns, seconds,
                   (size_t)threads < load_cpus ? (size_t)threads : load_cpus);
    figures[FIGURE_STEAL] = percent_of((double)spent->server.steal_ns, seconds, server_cpus);
    figures[FIGURE_REQUESTS] = round(requests);
    figures[FIGURE_ERRORS] = report->errors;
    figures[FIGURE_NON_2XX] = report->non_2xx;
}

static bool measure(struct subject *subject, const struct run_order *order,
                    struct recorder *recorder, struct run *run, struct error *err)
{
    const struct ladder *ladder = order->ladder;
    run->by_process = order->is_crowded || ladder_shares_cpus(ladder) ||
                      !subject_is_confined(subject, &ladder->server_cpus);
    struct host_meter *load_meter = host_meter_start(&ladder->load_cpus);
    struct host_meter *server_meter = host_meter_start(&ladder->server_cpus);
    uint64_t load_before = process_cpu_ns(getpid());
    uint64_t process_before = subject_cpu_ns(subject);
    const struct job *job =
        apply(subject, "the load", subject->recipe->load, ladder->duration, recorder, err);
    uint64_t process_after = subject_cpu_ns(subject);

    /* A worker that the server did not reap takes its time with it. */
    struct spending spent = {.process_ns = process_after >= process_before
                                               ? (double)(process_after - process_before)
                                               : NAN};
    bool metered = host_meter_finish(server_meter, &spent.server, err);
    metered = host_meter_finish(load_meter, &spent.load, err) && metered;
    /* Neighbours on its CPUs must not make the load look like the limit. */
    if (order->is_crowded) {
        spent.load.busy_ns = process_cpu_ns(getpid()) - load_before;
    }
    struct wrk_report report;
    if (!subject_check(subject, err) || !job || !metered || !read_report(job, &report, err)) {
        return false;
    }
    set_figures(run, ladder, subject->recipe->threads, &report, &spent);
    judge(run, &report);
    return true;
}

static void disqualify(struct run *run, const struct error *err)
{
    snprintf(run->problem, sizeof run->problem, "%.400s%s%.500s", err->cause,
             err->remedy[0] ? ". " : "", err->remedy);
}

static bool save_graph(struct recorder *recorder, const struct run_order *order, struct run *run,
                       struct error *err)
{
    struct error fault;
    struct profile *profile = recorder_take(recorder, &fault);
    if (!profile) {
        disqualify(run, &fault);
        return true;
    }
    profile->origin.title = profile_keep(profile, order->step->name);
    bool saved = save_profile(profile, order->graph, err);
    profile_free(profile);
    return saved;
}

static bool profile_run(struct subject *subject, const struct run_order *order, struct run *run,
                        struct error *err)
{
    const struct ladder *ladder = order->ladder;
    bool whole_cpus = step_has(order->step, "profile", "cpus");
    const struct record_options options = {
        .target = whole_cpus ? TARGET_CPUS : TARGET_PIDS,
        .pids = subject->pids.ids.items,
        .pid_count = whole_cpus ? 0 : subject->pids.ids.count,
        .cpus = whole_cpus ? &ladder->server_cpus : NULL,
        .frequency = (uint32_t)strtol(ladder_value(ladder, "frequency"), NULL, 10),
    };
    struct error fault;
    struct recorder *recorder = recorder_start(&options, &fault);
    if (!recorder) {
        disqualify(run, &fault);
        return true;
    }
    bool good = measure(subject, order, recorder, run, err);
    recorder_stop(recorder);
    supervisor_announce(subject->shell->supervisor, "drawing");
    good = good && (run->problem[0] || save_graph(recorder, order, run, err));
    recorder_free(recorder);
    return good;
}

bool load_measure(struct subject *subject, const struct run_order *order, struct run *run,
                  struct error *err)
{
    supervisor_announce(subject->shell->supervisor, order->graph ? "profiling" : "measuring");
    return order->graph ? profile_run(subject, order, run, err)
                        : measure(subject, order, NULL, run, err);
}
