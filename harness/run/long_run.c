#include "harness/run/long_run.h"

#include "analyzer/save.h"
#include "collector/host/clock.h"
#include "harness/run/figures.h"
#include "harness/run/process_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool measure(struct load *load, struct recorder *recorder, struct error *err)
{
    struct stage *stage = load->stage;
    const struct ladder *ladder = stage->order->ladder;
    struct burst burst = {(uint64_t)stage->recipe.load_seconds * SECOND_NS, .paced = true,
                          .measured = true};
    stage->outcome->run.by_process = !server_owns_cpus(stage);
    struct host_meter *load_meter = host_meter_start(&ladder->load_cpus);
    struct host_meter *server_meter = host_meter_start(&ladder->server_cpus);
    uint64_t load_before = process_cpu_ns(getpid());
    uint64_t process_before = subject_cpu_ns(&stage->subject);
    bool applied = load_has_failed(load) || load_apply(load, burst, recorder, err);

    struct spending spent = {.process_ns = process_time_since(&stage->subject, &process_before)};
    struct host_usage load_usage;
    bool metered = host_meter_finish(server_meter, &spent.server, err);
    metered = host_meter_finish(load_meter, &load_usage, err) && metered;
    /* Neighbours on its CPUs must not make the load look like the limit. */
    spent.load_ns = (double)(stage->order->is_crowded ? process_cpu_ns(getpid()) - load_before
                                                      : load_usage.busy_ns);
    if (!subject_check(&stage->subject, err) || !applied || !metered) {
        return false;
    }
    figures_set(load, &spent);
    return true;
}

static void explain_missing_graph(struct run *run, const struct error *err)
{
    snprintf(run->problem, sizeof run->problem, "%.400s%s%.500s", err->cause,
             err->remedy[0] ? ". " : "", err->remedy);
}

static bool save_graph(struct recorder *recorder, const struct stage *stage, struct error *err)
{
    struct error fault;
    struct profile *profile = recorder_take(recorder, &fault);
    if (!profile) {
        explain_missing_graph(&stage->outcome->run, &fault);
        return true;
    }
    profile->origin.title = profile_keep(profile, stage->participant->step->name);
    char *relative = step_result_graph_path(stage->participant->result);
    char *path = string_format("%s/%s", stage->order->directory, relative);
    bool saved = save_profile(profile, path, err);
    free(path);
    free(relative);
    profile_free(profile);
    return saved;
}

static bool profile_run(struct load *load, struct error *err)
{
    struct stage *stage = load->stage;
    const struct ladder *ladder = stage->order->ladder;
    bool whole_cpus = step_has(stage->participant->step, "profile", "cpus");
    const struct record_options options = {
        .target = whole_cpus ? TARGET_CPUS : TARGET_PIDS,
        .pids = stage->subject.pids.ids.items,
        .pid_count = whole_cpus ? 0 : stage->subject.pids.ids.count,
        .children = !whole_cpus, /* a server may fork its workers after it begins to listen */
        /* Narrowed where that loses nothing, so that the host's counters are of these CPUs. */
        .cpus = whole_cpus || subject_is_confined(&stage->subject, &ladder->server_cpus)
                    ? &ladder->server_cpus
                    : NULL,
        .frequency = (uint32_t)strtol(ladder_value(ladder, "frequency"), NULL, 10),
    };
    struct error fault;
    struct recorder *recorder = recorder_start(&options, &fault);
    if (!recorder) {
        explain_missing_graph(&stage->outcome->run, &fault);
        return true;
    }
    bool good = measure(load, recorder, err);
    recorder_stop(recorder);
    supervisor_announce(stage->shell.supervisor, "drawing");
    good = good && (stage->outcome->run.problem[0] || save_graph(recorder, stage, err));
    recorder_free(recorder);
    return good;
}

bool long_run(const struct run_order *order, struct supervisor *supervisor,
              struct run_outcome *outcome, struct error *err)
{
    struct stage stage = {order, &order->turn->participants.items[0], .outcome = outcome};
    struct load load = {0};
    struct load_report warm_up;
    bool profiles = order->turn->round == PROFILED_ROUND;
    bool good = stage_open(&stage, NULL, supervisor, err) && load_locate(&load, &stage, err) &&
                load_warm_up(&load, 0, &warm_up, err) && stage_find_server(&stage, err);
    supervisor_announce(supervisor, profiles ? "profiling" : "measuring");
    good = good && (profiles ? profile_run(&load, err) : measure(&load, NULL, err));
    load_release(&load);
    struct error later;
    return stage_close(&stage, good ? err : &later) && good;
}
