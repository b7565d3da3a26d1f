#include "harness/run/load.h"

#include "analyzer/query/statistics.h"
#include "collector/host/clock.h"
#include "harness/load/command_output.h"
#include "harness/run/http_probe.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Between looks at the rings, and at whether the run is to stop. */
static const uint64_t TURN_NS = 50 * MILLISECOND_NS;

bool load_locate(struct load *load, struct stage *stage, struct error *err)
{
    const struct recipe *recipe = &stage->recipe;
    const struct ladder *ladder = stage->order->ladder;
    load->stage = stage;
    if (recipe->load) {
        return true;
    }
    load->target = (struct load_target){
        .network_namespace = ladder->on_host ? -1 : stage->network.sides[SIDE_LOAD].network,
        .request = recipe->request,
        .request_length = strlen(recipe->request),
        .connections = (size_t)step_number(stage->participant->step, "connections"),
        .threads = (size_t)recipe->threads,
        .cpus = &ladder->load_cpus,
        .rate = (double)step_number(stage->participant->step, "rate"),
        .patience_ns = (uint64_t)ladder->timeout * SECOND_NS,
    };
    if (!http_probe_address(&stage->network, recipe, &load->target)) {
        error_set(err, "the load cannot connect to %s port %d", recipe->address, recipe->port);
        return error_remedy(err,
                            "The server must listen on {address} and {port} once it is ready.");
    }
    return true;
}

/* False if there is nothing more to sample. */
static bool sample_a_turn(struct recorder *recorder)
{
    return recorder && recorder_run(recorder, recorder_elapsed_ns(recorder) + TURN_NS);
}

/* Returns the job once it has ended well. */
static struct job *run_command(struct stage *stage, const char *role, const char *command,
                               long seconds, struct recorder *recorder, struct error *err)
{
    struct shell *shell = &stage->shell;
    uint64_t deadline = shell_deadline(shell) + (uint64_t)seconds * SECOND_NS;
    struct job *job = shell_start(shell, role, command, &stage->network.sites[SIDE_LOAD], err);
    if (!job) {
        return NULL;
    }
    bool good = true;
    while (good && !job->ended && clock_now_ns() < deadline && sample_a_turn(recorder)) {
        good = shell_pause(shell, 0, err);
    }
    good = good && shell_await(shell, job, deadline, err);
    if (!job->ended) {
        kill(-job->pid, SIGKILL);
    }
    return good && job_succeeded(job, err) ? job : NULL;
}

static bool apply_command(struct load *load, struct recorder *recorder, struct error *err)
{
    struct stage *stage = load->stage;
    long seconds = stage->recipe.load_seconds;
    uint64_t began_ns = clock_now_ns();
    const struct job *job =
        run_command(stage, "the load", stage->recipe.load, seconds, recorder, err);
    struct load_timing timing = {(double)seconds, (double)(clock_now_ns() - began_ns) / 1e9};
    if (!job) {
        return false;
    }
    const struct plan_step *step = stage->participant->step;
    const char *pattern = step_value(step, "load") ? step_value(step, "load_requests") : NULL;
    struct text output = {0};
    job_output(job, &output);
    struct load_report report;
    struct error fault;
    bool read = command_output_read(&report, text_string(&output), pattern, timing, &fault) ||
                job_blame(job, fault.cause, err);
    text_release(&output);
    if (read) {
        ARRAY_PUSH(load->reports, report);
    }
    return read;
}

bool load_apply(struct load *load, struct burst burst, struct recorder *recorder, struct error *err)
{
    if (!load->generator) {
        return !burst.measured || apply_command(load, recorder, err);
    }
    generator_begin(load->generator, burst);
    while (!generator_wait(load->generator, sample_a_turn(recorder) ? 0 : TURN_NS)) {
        if (!shell_pause(&load->stage->shell, 0, err)) {
            return false;
        }
    }
    return true;
}

bool load_warm_up(struct load *load, uint64_t least_ns, struct load_report *report,
                  struct error *err)
{
    struct stage *stage = load->stage;
    long seconds = stage->order->ladder->warmup;
    supervisor_announce(stage->shell.supervisor, "warming up");
    *report = load_report_unknown();
    if (stage->recipe.load) {
        const char *command = stage->recipe.warmup;
        return !command || run_command(stage, "the warm-up", command, seconds, NULL, err);
    }
    uint64_t length_ns = (uint64_t)seconds * SECOND_NS;
    struct burst burst = {length_ns > least_ns ? length_ns : least_ns, .paced = true,
                          .measured = true};
    load->generator = generator_new(&load->target, err);
    if (!load->generator || !load_apply(load, (struct burst){0}, NULL, err)) {
        return false;
    }
    /* A server that will not answer is waited for only once. */
    if (burst.length_ns == 0 || load_has_failed(load)) {
        return true;
    }
    if (!load_apply(load, burst, NULL, err)) {
        return false;
    }
    *report = generator_take_report(load->generator);
    return true;
}

bool load_has_failed(const struct load *load)
{
    return load->generator && generator_has_failed(load->generator);
}

static double median_latency(const struct load *load, enum percentile percentile)
{
    double *values = memory_new(load->reports.count, sizeof *values);
    size_t count = 0;
    double longest = NAN;
    for (size_t i = 0; i < load->reports.count; i++) {
        values[count] = load->reports.items[i].latency_us[percentile];
        longest = fmax(longest, values[count]);
        count += isnan(values[count]) ? 0 : 1;
    }
    double latency = percentile == P100 ? longest : statistics_median(values, count);
    free(values);
    return latency;
}

struct load_report load_take_report(struct load *load)
{
    if (load->generator) {
        return generator_take_report(load->generator);
    }
    struct load_report sum = {0};
    for (size_t i = 0; i < load->reports.count; i++) {
        const struct load_report *report = &load->reports.items[i];
        sum.requests_per_second += report->requests_per_second / (double)load->reports.count;
        sum.requests += report->requests;
        sum.errors += report->errors;
        sum.non_2xx += report->non_2xx;
        if (report->fault[0]) {
            memcpy(sum.fault, report->fault, sizeof sum.fault);
        }
    }
    for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++) {
        sum.latency_us[percentile] = median_latency(load, percentile);
    }
    /* wrk counts a redirection as a success. */
    if (load->stage->first_status / 100 == 3) {
        snprintf(sum.fault, sizeof sum.fault,
                 "non-2xx answers: the server redirects the url with status %d",
                 load->stage->first_status);
    }
    return sum;
}

void load_release(struct load *load)
{
    generator_free(load->generator);
    free(load->reports.items);
    *load = (struct load){0};
}
