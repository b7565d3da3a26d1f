#include "harness/experiment.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/host/meter.h"
#include "harness/plan/ladder_setup.h"
#include "harness/results/graphs.h"
#include "harness/results/reconcile.h"
#include "harness/run/preflight.h"
#include "harness/run/run.h"
#include "harness/run/shell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int IDLE_CHECKS = 3;
static const uint64_t IDLE_CHECK_NS = 150 * MILLISECOND_NS;
static const double NOTABLE_BUSY_PERCENT = 25;

static bool read_plan(struct experiment *experiment, const char *path, struct error *err)
{
    struct cpu_list allowed = {0};
    allowed_cpus(0, &allowed);
    experiment->plan = plan_read(path, err);
    experiment->ladder = experiment->plan ? ladder_new(experiment->plan, &allowed, err) : NULL;
    cpu_list_release(&allowed);
    return experiment->ladder != NULL;
}

static bool try_knobs(struct experiment *experiment, bool dry, const struct watcher *watcher,
                      struct error *err)
{
    enum preflight_outcome outcome = preflight_run(experiment->ladder, watcher, err);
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
    return turn->round != PROFILED_ROUND || step_result_ran(turn->result);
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
    if (!experiment->results || !results_reconcile(experiment->results, experiment->ladder, err)) {
        return false;
    }
    if (!request->dry && !(directory_prepare(&experiment->directory, err) &&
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
    if (!read_plan(experiment, request->plan, err) ||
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
    free(experiment->schedule.turns.items);
    results_free(experiment->results);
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

static bool carry_out(const struct experiment *experiment, const struct turn *turn,
                      const struct watcher *watcher, struct run *run, struct error *err)
{
    const char *directory = experiment->directory.path;
    bool profiles = turn->round == PROFILED_ROUND;
    char *relative = step_result_graph_path(turn->result);
    char *graph = string_format("%s/%s", directory, relative);
    char *log =
        profiles ? string_format("%s/logs/%s.profile.log", directory, turn->result->stem)
                 : string_format("%s/logs/%s.%ld.log", directory, turn->result->stem, turn->round);
    const struct run_order order = {
        experiment->ladder,    turn->step, directory, log, profiles ? graph : NULL,
        experiment->is_crowded};
    struct run_outcome outcome = {.run = *run};
    bool good = run_step(&order, watcher, &outcome, err);
    *run = outcome.run;
    if (outcome.cleanup_error.cause[0]) {
        sentences_add_once(&experiment->results->warnings,
                           string_format("In \"%s\", %s, so later runs may not have started clean.",
                                         turn->step->name, outcome.cleanup_error.cause));
    }
    free(relative);
    free(graph);
    free(log);
    return good;
}

bool experiment_take_turn(struct experiment *experiment, const struct watcher *watcher,
                          struct run *run, struct error *err)
{
    const struct turn *turn = experiment_next(experiment);
    struct step_result *result = turn->result;
    *run = (struct run){.round = turn->round, .sitting = experiment->results->sitting};
    read_boot_id(run);
    if (!carry_out(experiment, turn, watcher, run, err)) {
        struct error ignored;
        if (watcher->carry_on(watcher->context, "saving")) {
            string_replace(&result->failure, err->cause);
            save(experiment, &ignored);
        }
        return error_prefix(err, "step \"%s\"", result->name);
    }
    experiment->turns_taken++;
    if (turn->round != PROFILED_ROUND) {
        ARRAY_PUSH(result->measured.runs, *run);
    } else if (run->problem[0]) {
        string_replace(&result->graph_problem, run->problem);
    } else {
        result->has_graph = true;
    }
    struct error later;
    bool drawn = graphs_refresh(experiment->results, experiment->directory.path, err);
    return save(experiment, drawn ? err : &later) && drawn;
}
