#include "harness/experiment.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/host/identity.h"
#include "collector/host/meter.h"
#include "harness/host/changes.h"
#include "harness/host/device.h"
#include "harness/load/affinity.h"
#include "harness/plan/ladder_setup.h"
#include "harness/results/graphs.h"
#include "harness/results/reconcile.h"
#include "harness/run/preflight.h"
#include "harness/run/run.h"
#include "model/host_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int IDLE_CHECKS = 3;
static const uint64_t IDLE_CHECK_NS = 150 * MILLISECOND_NS;
static const double NOTABLE_BUSY_PERCENT = 25;

static bool read_plan(struct experiment *experiment, const struct experiment_request *request,
                      struct error *err)
{
    struct cpu_list allowed = {0};
    allowed_cpus(0, &allowed);
    experiment->plan = plan_read(request->plan, err);
    experiment->ladder = experiment->plan
                             ? ladder_new(experiment->plan, &allowed, request->apply_to_host, err)
                             : NULL;
    cpu_list_release(&allowed);
    return experiment->ladder != NULL;
}

/* Steps whose servers run at once cannot each have the host set their own way. */
static bool check_method(const struct ladder *ladder, struct error *err)
{
    if (ladder->method == METHOD_WINDOWS && ladder_changes_host(ladder)) {
        error_set(err, "method = windows runs all steps at once, so they cannot change the host");
        return error_remedy(
            err, "Use method = runs, in a new directory if this one began with windows.");
    }
    return true;
}

static bool take_host(struct experiment *experiment, const struct experiment_request *request,
                      struct error *err)
{
    const struct ladder *ladder = experiment->ladder;
    if (!ladder_changes_host(ladder)) {
        return true;
    }
    const char *device = ladder_value(ladder, "device");
    if (!check_method(ladder, err) || (device && !device_check(device, err)) ||
        !(request->dry || journal_open(&experiment->journal, err))) {
        return false;
    }
    struct text changes = {0};
    host_changes_describe(ladder, &changes);
    request->tell(text_string(&changes));
    text_release(&changes);
    return true;
}

static bool try_knobs(struct experiment *experiment, bool dry, const struct watcher *watcher,
                      struct error *err)
{
    enum preflight_outcome outcome =
        preflight_run(experiment->ladder, &experiment->journal, watcher, err);
    if (outcome == PREFLIGHT_IMPOSSIBLE && dry) {
        experiment->untried = *err;
        return true;
    }
    return outcome == PREFLIGHT_PASSED;
}

static double busy_percent(const struct cpu_list *cpus)
{
    struct host_meter *meter = host_meter_start(cpus);
    nanosleep(&(struct timespec){.tv_nsec = (long)IDLE_CHECK_NS}, NULL);
    struct host_usage usage;
    struct error ignored;
    return host_meter_finish(meter, &usage, &ignored)
               ? 100 * (double)usage.busy_ns / (double)(usage.elapsed_ns * cpus->cpus.count)
               : 0;
}

/* All that runs on the server's CPUs would be put down to the server. A short burst is let pass. */
static void check_for_other_load(struct experiment *experiment)
{
    double busy = 100;
    for (int i = 0; i < IDLE_CHECKS && busy > NOTABLE_BUSY_PERCENT; i++) {
        busy = fmin(busy, busy_percent(&experiment->ladder->server_cpus));
    }
    experiment->is_crowded = busy > NOTABLE_BUSY_PERCENT;
    if (experiment->is_crowded) {
        sentences_add_once(
            &experiment->results->warnings,
            string_copy("Other programs kept the server's CPUs busy before the first run. "
                        "Stop them, or choose other server_cpus."));
    }
}

/* A step that has no run that counts is not worth a profile. */
static bool is_due(const struct turn *turn)
{
    return turn->round != PROFILED_ROUND || step_result_ran(turn->participants.items[0].result);
}

static bool save(struct experiment *experiment, struct error *err)
{
    while (experiment_next(experiment) && !is_due(experiment_next(experiment))) {
        experiment->turns_taken++;
    }
    experiment->results->complete = !experiment_next(experiment);
    return directory_save(&experiment->directory, experiment->results, err);
}

static bool prepare(struct experiment *experiment, const struct experiment_request *request,
                    struct error *err)
{
    if (!request->dry && !directory_open(&experiment->directory, request->directory, err)) {
        return false;
    }
    bool reads = request->directory && (request->resume || !request->dry);
    experiment->results =
        reads ? directory_read(request->directory, request->resume, err) : results_new();
    if (!experiment->results) {
        return false;
    }
    results_keep_method(experiment->results, experiment->ladder);
    if (!check_method(experiment->ladder, err) ||
        !results_reconcile(experiment->results, experiment->ladder, err)) {
        return false;
    }
    if (!request->dry && !(directory_prepare(&experiment->directory, experiment->results, err) &&
                           graphs_refresh(experiment->results, experiment->directory.path, err))) {
        return false;
    }
    experiment->schedule = schedule_make(experiment->ladder, experiment->results);
    if (!request->dry && experiment_next(experiment)) {
        check_for_other_load(experiment);
    }
    return request->dry || save(experiment, err);
}

struct experiment *experiment_open(const struct experiment_request *request,
                                   const struct watcher *watcher, struct error *err)
{
    struct experiment *experiment = memory_new(1, sizeof *experiment);
    experiment->directory.lock = -1;
    experiment->seed = (unsigned)clock_now_ns();
    experiment->journal = JOURNAL_CLOSED;
    if (!(request->dry || journal_recover(request->tell, err)) ||
        !read_plan(experiment, request, err) || !take_host(experiment, request, err) ||
        !try_knobs(experiment, request->dry, watcher, err) || !prepare(experiment, request, err)) {
        experiment_free(experiment);
        return NULL;
    }
    return experiment;
}

void experiment_free(struct experiment *experiment)
{
    if (!experiment) {
        return;
    }
    schedule_release(&experiment->schedule);
    results_free(experiment->results);
    journal_close(&experiment->journal);
    directory_close(&experiment->directory);
    ladder_free(experiment->ladder);
    plan_free(experiment->plan);
    free(experiment);
}

const struct turn *experiment_next(const struct experiment *experiment)
{
    const struct schedule *schedule = &experiment->schedule;
    return experiment->turns_taken < schedule->turns.count
               ? &schedule->turns.items[experiment->turns_taken]
               : NULL;
}

static void read_boot_id(struct run *run)
{
    struct host_files files = {0};
    const char *id = host_read(&files, "proc/sys/kernel/random/boot_id");
    snprintf(run->boot, sizeof run->boot, "%s", id ? id : "");
    host_files_release(&files);
}

static void record_outcome(const struct turn *turn, const struct participant *participant,
                           const struct run *run)
{
    struct step_result *result = participant->result;
    if (participant->is_reference) {
        ARRAY_PUSH(result->references.runs, *run);
    } else if (turn->round != PROFILED_ROUND) {
        ARRAY_PUSH(result->measured.runs, *run);
    } else if (run->problem[0]) {
        string_replace(&result->graph_problem, run->problem);
    } else {
        result->has_graph = true;
    }
}

static void record_failure(struct experiment *experiment, struct step_result *result,
                           const struct watcher *watcher, struct error *err)
{
    struct error ignored;
    if (watcher->carry_on(watcher->context, "saving")) {
        string_replace(&result->failure, err->cause);
        save(experiment, &ignored);
    }
    error_prefix(err, "step \"%s\"", result->name);
}

static bool softirqs_count_apart(void)
{
    struct host_files files = {0};
    struct facts host = {0};
    host_identify(&files, &host);
    const char *option = facts_get(&host, FACT_IRQ_TIME_ACCOUNTING);
    bool apart = option && strcmp(option, "y") == 0;
    facts_release(&host);
    host_files_release(&files);
    return apart;
}

static bool carry_out(struct experiment *experiment, const struct turn *turn,
                      const struct watcher *watcher, struct run_outcome *outcomes,
                      struct error *err)
{
    const struct run_order order = {experiment->ladder,         turn,
                                    experiment->directory.path, experiment->seed,
                                    experiment->is_crowded,     softirqs_count_apart(),
                                    &experiment->journal};
    bool good = run_turn(&order, watcher, outcomes, err);
    struct step_result *at_fault = turn->by_windows ? NULL : turn->participants.items[0].result;
    for (size_t i = 0; i < turn->participants.count; i++) {
        const struct participant *participant = &turn->participants.items[i];
        if (outcomes[i].cleanup_error.cause[0]) {
            sentences_add_once(
                &experiment->results->warnings,
                string_format("In \"%s\", %s, so later runs may not have started clean.",
                              participant->step->name, outcomes[i].cleanup_error.cause));
        }
        if (good) {
            record_outcome(turn, participant, &outcomes[i].run);
        }
        at_fault = outcomes[i].is_at_fault ? participant->result : at_fault;
    }
    if (!good && at_fault) {
        record_failure(experiment, at_fault, watcher, err);
    }
    return good;
}

bool experiment_take_turn(struct experiment *experiment, const struct watcher *watcher,
                          struct run *run, struct error *err)
{
    const struct turn *turn = experiment_next(experiment);
    *run = (struct run){.round = turn->round, .sitting = experiment->results->sitting};
    read_boot_id(run);
    struct run_outcome *outcomes = memory_new(turn->participants.count, sizeof *outcomes);
    for (size_t i = 0; i < turn->participants.count; i++) {
        outcomes[i].run = *run;
    }
    bool good = carry_out(experiment, turn, watcher, outcomes, err);
    *run = outcomes[0].run;
    free(outcomes);
    if (!good) {
        return false;
    }
    experiment->turns_taken++;
    struct error later;
    bool drawn = graphs_refresh(experiment->results, experiment->directory.path, err);
    return save(experiment, drawn ? err : &later) && drawn;
}
