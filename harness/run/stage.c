#include "harness/run/stage.h"

#include "analyzer/output/output_file.h"
#include "harness/plan/key.h"
#include "harness/run/busy_poll.h"
#include "harness/run/http_probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool change_host(struct stage *stage, struct error *err)
{
    const struct run_order *order = stage->order;
    const struct plan_step *step = stage->participant->step;
    bool good = true;
    for (size_t i = 0; good && i < step->settings.count; i++) {
        good = journal_apply(order->journal, order->ladder, step->settings.items[i], err);
    }
    return good;
}

static bool turn_knobs(struct stage *stage, struct error *err)
{
    const struct plan_step *step = stage->participant->step;
    if (stage->order->ladder->may_change_host) {
        return change_host(stage, err);
    }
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
static bool run_to_end(struct stage *stage, const char *role, const char *command,
                       struct error *err)
{
    struct job *job =
        shell_start(&stage->shell, role, command, &stage->network.sites[SIDE_SERVER], err);
    return job && shell_await(&stage->shell, job, UINT64_MAX, err) && job_succeeded(job, err);
}

static bool run_setup(struct stage *stage, struct error *err)
{
    const struct recipe *recipe = &stage->recipe;
    bool good = !recipe->build || run_to_end(stage, "the build of our server", recipe->build, err);
    for (size_t i = 0; good && i < recipe->setup.commands.count; i++) {
        good = run_to_end(stage, "setup", recipe->setup.commands.items[i], err);
    }
    return good;
}

static bool make_recipe(struct stage *stage, struct error *err)
{
    const struct run_order *order = stage->order;
    char *netns = order->ladder->on_host ? string_format("/proc/%d/ns/net", getpid())
                                         : string_format("/proc/%d/fd/%d", getpid(),
                                                         stage->network.sides[SIDE_SERVER].network);
    char *relative = step_result_directory(stage->participant->result);
    char *own_directory = string_format("%s/%s", order->directory, relative);
    const struct surroundings surroundings = {
        .directory = order->directory,
        .step_directory = own_directory,
        .load_seconds =
            order->turn->by_windows ? COMMAND_WINDOW_SECONDS : order->turn->load_seconds,
        .netns = netns,
        .free_port = order->ladder->on_host ? http_probe_free_port() : 0,
    };
    bool made =
        recipe_make(&stage->recipe, order->ladder, stage->participant->step, &surroundings, err);
    free(own_directory);
    free(relative);
    free(netns);
    return made;
}

bool stage_open(struct stage *stage, struct stage *previous, struct supervisor *supervisor,
                struct error *err)
{
    const struct ladder *ladder = stage->order->ladder;
    stage->shell = (struct shell){supervisor, .timeout = ladder->timeout,
                                  .first = previous ? previous->shell.first : &stage->shell};
    if (previous) {
        previous->shell.next = &stage->shell;
    }
    stage->subject = (struct subject){&stage->recipe, &stage->network, .shell = &stage->shell};
    if (!network_build(&stage->network, ladder, &stage->shell, err) || !make_recipe(stage, err) ||
        !turn_knobs(stage, err)) {
        return false;
    }
    stage->owes_teardown = true;
    if (!run_setup(stage, err)) {
        return false;
    }
    supervisor_announce(supervisor, "starting the server");
    if (!subject_start(&stage->subject, step_action(stage->participant->step, ACTION_FILTER_CALLS),
                       err)) {
        return false;
    }
    stage->first_status = http_probe_status(&stage->network, &stage->recipe);
    return true;
}

bool stage_find_server(struct stage *stage, struct error *err)
{
    const struct plan_step *step = stage->participant->step;
    const char *microseconds = step_action(step, ACTION_BUSY_POLL);
    /* Our own server takes a switch for busy polling, and the host has a sysctl. */
    return subject_find(&stage->subject, err) &&
           (!microseconds || stage->order->ladder->may_change_host ||
            step_uses_our_server(stage->order->ladder, step) ||
            busy_poll_impose(&stage->subject.pids, strtol(microseconds, NULL, 10), err));
}

static char *log_path(const struct stage *stage)
{
    const char *directory = stage->order->directory;
    const char *stem = stage->participant->result->stem;
    long round = stage->order->turn->round;
    if (round == PROFILED_ROUND) {
        return string_format("%s/logs/%s.profile.log", directory, stem);
    }
    return string_format("%s/logs/%s.%ld%s.log", directory, stem, round,
                         stage->participant->is_reference ? ".reference" : "");
}

static bool save_log(const struct stage *stage, struct error *err)
{
    char *path = log_path(stage);
    struct output_file *file = output_file_open(path, err);
    free(path);
    if (!file) {
        return false;
    }
    struct text transcript = {0};
    shell_transcribe(&stage->shell, &transcript);
    fputs(text_string(&transcript), output_file_stream(file));
    text_release(&transcript);
    return output_file_commit(file, false, err);
}

bool stage_close(struct stage *stage, struct error *err)
{
    /* Every part is tried, whatever fails. */
    struct error fault;
    supervisor_wind_up(stage->shell.supervisor);
    if (!subject_stop(&stage->subject, &fault)) {
        stage->outcome->cleanup_error = fault;
    }
    const struct command_list *teardown = &stage->recipe.teardown;
    for (size_t i = 0; stage->owes_teardown && i < teardown->commands.count; i++) {
        if (!shell_run(&stage->shell, "teardown", teardown->commands.items[i],
                       &stage->network.own_site, &fault)) {
            stage->outcome->cleanup_error = fault;
        }
    }
    bool restored = journal_restore(stage->order->journal, err);
    bool saved = save_log(stage, restored ? err : &fault);
    recipe_release(&stage->recipe);
    shell_release(&stage->shell);
    return restored && saved;
}
