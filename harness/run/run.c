#include "harness/run/run.h"

#include "analyzer/output/output_file.h"
#include "harness/plan/key.h"
#include "harness/plan/knob.h"
#include "harness/run/busy_poll.h"
#include "harness/run/http_probe.h"
#include "harness/run/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

struct stage {
    const struct run_order *order;
    struct shell shell;
    struct network network;
    struct recipe recipe;
    struct subject subject;
    bool owes_teardown;
};

/* The server and the load each hold a descriptor for every connection. */
static void raise_descriptor_limit(void)
{
    const rlim_t most = 1 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < most) {
        limit.rlim_cur = limit.rlim_max < most ? limit.rlim_max : most;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool turn_knobs(struct stage *stage, struct error *err)
{
    const struct plan_step *step = stage->order->step;
    for (enum side side = SIDE_SERVER; side <= SIDE_LOAD; side++) {
        const struct command_list *list = &stage->recipe.knobs[side];
        for (size_t i = 0; i < list->commands.count; i++) {
            if (!shell_run(&stage->shell, "a knob", list->commands.items[i],
                           &stage->network.sites[side], err)) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        if (key_find(setting->key)->kind == KEY_SYSCTL && !network_set_sysctl(setting, err)) {
            return false;
        }
    }
    return !step_action(step, ACTION_PACKET_SOCKET) || network_open_packet_socket(err);
}

/* Without a time limit, since it may build the server. */
static bool run_setup(struct stage *stage, struct error *err)
{
    const struct command_list *setup = &stage->recipe.setup;
    for (size_t i = 0; i < setup->commands.count; i++) {
        struct job *job = shell_start(&stage->shell, "setup", setup->commands.items[i],
                                      &stage->network.sites[SIDE_SERVER], err);
        if (!job || !shell_await(&stage->shell, job, UINT64_MAX, err) || !job_succeeded(job, err)) {
            return false;
        }
    }
    return true;
}

static bool set_up(struct stage *stage, struct error *err)
{
    const struct run_order *order = stage->order;
    char netns[64];
    snprintf(netns, sizeof netns, "/proc/%d/ns/net", getpid());
    const struct surroundings surroundings = {
        order->directory, .netns = netns,
        .free_port = order->ladder->on_host ? http_probe_free_port() : 0};
    if (!recipe_make(&stage->recipe, order->ladder, order->step, &surroundings, err) ||
        !network_build(&stage->network, order->ladder, &stage->shell, err) ||
        !turn_knobs(stage, err)) {
        return false;
    }
    stage->owes_teardown = true;
    return run_setup(stage, err);
}

/* Our own server takes a switch instead. Another has made its epoll descriptors once it has
 * served. */
static bool impose_polling(struct stage *stage, struct error *err)
{
    const struct plan_step *step = stage->order->step;
    const char *microseconds = step_action(step, ACTION_BUSY_POLL);
    return !microseconds || step_uses_our_server(stage->order->ladder, step) ||
           busy_poll_impose(&stage->subject.pids, strtol(microseconds, NULL, 10), err);
}

static bool perform(struct stage *stage, struct run *run, struct error *err)
{
    supervisor_announce(stage->shell.supervisor, "starting the server");
    if (!subject_start(&stage->subject, step_action(stage->order->step, ACTION_FILTER_CALLS),
                       err)) {
        return false;
    }
    int status = http_probe_status(&stage->network, &stage->recipe);
    if (!load_warm_up(&stage->subject, stage->order->ladder, err) ||
        !subject_find(&stage->subject, err) || !impose_polling(stage, err) ||
        !load_measure(&stage->subject, stage->order, run, err)) {
        return false;
    }
    /* wrk counts a redirection as a success. */
    if (status >= 300 && status < 400) {
        snprintf(run->problem, sizeof run->problem,
                 "non-2xx answers: the server redirects the url with status %d", status);
    }
    return true;
}

/* Every part is tried, whatever fails. */
static void clean_up(struct stage *stage, struct error *cleanup_error)
{
    struct error fault;
    supervisor_wind_up(stage->shell.supervisor);
    if (!subject_stop(&stage->subject, &fault)) {
        *cleanup_error = fault;
    }
    const struct command_list *teardown = &stage->recipe.teardown;
    for (size_t i = 0; stage->owes_teardown && i < teardown->commands.count; i++) {
        if (!shell_run(&stage->shell, "teardown", teardown->commands.items[i],
                       &(struct command_site){0}, &fault)) {
            *cleanup_error = fault;
        }
    }
}

static bool save_log(const struct stage *stage, struct error *err)
{
    struct output_file *file = output_file_open(stage->order->log, err);
    if (!file) {
        return false;
    }
    struct text transcript = {0};
    shell_transcribe(&stage->shell, &transcript);
    fputs(text_string(&transcript), output_file_stream(file));
    text_release(&transcript);
    return output_file_commit(file, false, err);
}

static bool work(struct supervisor *supervisor, const void *order, void *report, struct error *err)
{
    struct run_outcome *outcome = report;
    struct stage stage = {.order = order};
    stage.shell = (struct shell){supervisor, .timeout = stage.order->ladder->timeout};
    stage.subject = (struct subject){&stage.recipe, &stage.network, .shell = &stage.shell};
    /* The supervisor's own work, the profiler's above all, stays off the CPUs that are accounted.
     */
    run_on_cpus(&stage.order->ladder->load_cpus);
    raise_descriptor_limit();
    bool good = set_up(&stage, err) && perform(&stage, &outcome->run, err);
    clean_up(&stage, &outcome->cleanup_error);
    struct error later;
    good = save_log(&stage, good ? err : &later) && good;
    recipe_release(&stage.recipe);
    shell_release(&stage.shell);
    return good;
}

bool run_step(const struct run_order *order, const struct watcher *watcher,
              struct run_outcome *outcome, struct error *err)
{
    return supervisor_run(&(struct supervisor_task){work, order, outcome, sizeof *outcome}, watcher,
                          err);
}
