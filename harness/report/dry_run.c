#include "harness/report/dry_run.h"

#include "analyzer/output/printable.h"
#include "harness/plan/key.h"
#include "harness/plan/knob.h"
#include "harness/run/network.h"

#include <stdlib.h>
#include <string.h>

enum {
    LABEL_WIDTH = 14
};

static void write_entry(FILE *stream, const char *label, const char *content)
{
    while (content && *content) {
        char *line = string_format("%.*s", (int)strcspn(content, "\n"), content);
        struct text shown = {0};
        printable_add(&shown, line);
        fprintf(stream, "  %-*s%s\n", LABEL_WIDTH, label, text_string(&shown));
        content += strlen(line);
        content += strspn(content, "\n");
        label = "";
        text_release(&shown);
        free(line);
    }
}

static void write_list(FILE *stream, const char *label, const struct command_list *list)
{
    for (size_t i = 0; i < list->commands.count; i++) {
        write_entry(stream, label, list->commands.items[i]);
    }
}

/* What a run does by itself, without a command. */
static void write_commandless_settings(FILE *stream, const struct ladder *ladder,
                                       const struct plan_step *step)
{
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        bool is_sysctl = key_find(setting->key)->kind == KEY_SYSCTL;
        const struct knob *knob = knob_find(setting->key, setting->value);
        bool in_command = step_uses_our_server(ladder, step) && knob &&
                          (knob->switches || knob->action == ACTION_CHOOSE_BUILD);
        if (is_sysctl || ladder_applies_to_host(ladder, setting) ||
            (knob && knob->action != ACTION_NONE && !in_command)) {
            char *line = string_format(
                "%s = %s", setting->key + (is_sysctl ? strlen(SYSCTL_PREFIX) : 0), setting->value);
            write_entry(stream, is_sysctl ? "sysctl" : "knob", line);
            free(line);
        }
    }
}

static void write_load(FILE *stream, const struct plan_step *step, const struct recipe *recipe)
{
    if (recipe->load) {
        write_entry(stream, "load", recipe->load);
        return;
    }
    struct text load = {0};
    text_add_format(&load, "our own, on %s: %ld thread%s, %s connections, ", recipe->url,
                    recipe->threads, recipe->threads == 1 ? "" : "s",
                    step_value(step, "connections"));
    if (step_number(step, "rate") > 0) {
        text_add_format(&load, "%s requests a second\n", step_value(step, "rate"));
    } else {
        text_add_string(&load, "a closed loop\n");
    }
    for (const char *next = recipe->request; *next; next++) {
        text_add(&load, next, *next != '\r');
    }
    write_entry(stream, "load", text_string(&load));
    text_release(&load);
}

static bool write_commands(FILE *stream, const struct ladder *ladder, const struct plan_step *step,
                           const struct step_result *result, const char *directory,
                           struct error *err)
{
    struct recipe recipe;
    char *relative = step_result_directory(result);
    char *own_directory = string_format("%s/%s", directory, relative);
    long seconds = ladder->method == METHOD_WINDOWS ? COMMAND_WINDOW_SECONDS : ladder->duration;
    const struct surroundings surroundings = {directory, own_directory, seconds, .dry = true,
                                              .netns = "NETNS"};
    bool made = recipe_make(&recipe, ladder, step, &surroundings, err);
    if (made) {
        write_list(stream, "server's side", &recipe.knobs[SIDE_SERVER]);
        write_list(stream, "load's side", &recipe.knobs[SIDE_LOAD]);
        write_commandless_settings(stream, ladder, step);
        write_entry(stream, "build", recipe.build);
        write_list(stream, "setup", &recipe.setup);
        write_entry(stream, "server", recipe.server);
        write_entry(stream, "ready", recipe.ready);
        write_entry(stream, "warm-up", recipe.warmup);
        write_entry(stream, "pid_command", recipe.pid_command);
        write_entry(stream, "cgroup", recipe.cgroup);
        write_load(stream, step, &recipe);
        write_entry(stream, "stop", recipe.stop);
        write_list(stream, "teardown", &recipe.teardown);
    }
    recipe_release(&recipe);
    free(own_directory);
    free(relative);
    return made;
}

static void write_heading(FILE *stream, const struct schedule *schedule,
                          const struct step_result *result)
{
    size_t runs = schedule_runs(schedule, result);
    struct text name = {0};
    printable_add(&name, result->name);
    if (result->skipped) {
        fprintf(stream, "\n[step %s] skipped\n", text_string(&name));
    } else {
        fprintf(stream, "\n[step %s] %zu %s\n", text_string(&name), runs,
                runs == 1 ? "run" : "runs");
    }
    text_release(&name);
    char *changes = sentences_join(&result->changes, "\n");
    write_entry(stream, "sets", changes);
    free(changes);
    for (size_t i = 0; i < result->omitted.list.count; i++) {
        write_entry(stream, "left out", result->omitted.list.items[i]);
    }
}

bool dry_run_write(const struct ladder *ladder, const struct results *results,
                   const struct schedule *schedule, const char *directory, FILE *stream,
                   struct error *err)
{
    if (!ladder->on_host) {
        fputs("\nEach run first makes two network namespaces of its own:\n", stream);
    }
    for (enum side side = SIDE_SERVER; !ladder->on_host && side <= SIDE_LOAD; side++) {
        char *commands = network_commands(ladder, side, "LOAD_NETNS");
        write_entry(stream, side == SIDE_SERVER ? "server's side" : "load's side", commands);
        free(commands);
    }
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        write_heading(stream, schedule, results_find(results, step->name));
        if (!step->skipped &&
            !write_commands(stream, ladder, step, results_find(results, step->name),
                            directory ? directory : "DIR", err)) {
            return false;
        }
    }
    return true;
}
