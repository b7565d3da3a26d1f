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

static void print_entry(const char *label, const char *content)
{
    while (content && *content) {
        char *line = string_format("%.*s", (int)strcspn(content, "\n"), content);
        struct text shown = {0};
        printable_add(&shown, line);
        printf("  %-*s%s\n", LABEL_WIDTH, label, text_string(&shown));
        content += strlen(line);
        content += strspn(content, "\n");
        label = "";
        text_release(&shown);
        free(line);
    }
}

static void print_list(const char *label, const struct command_list *list)
{
    for (size_t i = 0; i < list->commands.count; i++) {
        print_entry(label, list->commands.items[i]);
    }
}

/* What a run does by itself, without a command. */
static void print_own_doings(const struct ladder *ladder, const struct plan_step *step)
{
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        bool is_sysctl = key_find(setting->key)->kind == KEY_SYSCTL;
        bool is_commandless =
            choices_have("seccomp|packet_socket", setting->key) ||
            (strcmp(setting->key, "busy_poll") == 0 && !step_uses_our_server(ladder, step));
        if (is_sysctl || (is_commandless && !choices_have("off|" KNOB_DONE, setting->value))) {
            char *line = string_format(
                "%s = %s", setting->key + (is_sysctl ? strlen(SYSCTL_PREFIX) : 0), setting->value);
            print_entry(is_sysctl ? "sysctl" : "knob", line);
            free(line);
        }
    }
}

static bool print_commands(const struct ladder *ladder, const struct plan_step *step,
                           const char *directory, struct error *err)
{
    struct recipe recipe;
    const struct surroundings surroundings = {directory, .dry = true, .netns = "NETNS"};
    bool made = recipe_make(&recipe, ladder, step, &surroundings, err);
    if (made) {
        print_list("server's side", &recipe.knobs[SIDE_SERVER]);
        print_list("load's side", &recipe.knobs[SIDE_LOAD]);
        print_own_doings(ladder, step);
        print_list("setup", &recipe.setup);
        print_entry("server", recipe.server);
        print_entry("ready", recipe.ready);
        print_entry("warm-up", recipe.warmup);
        print_entry("pid_command", recipe.pid_command);
        print_entry("cgroup", recipe.cgroup);
        print_entry("load", recipe.load);
        print_entry("stop", recipe.stop);
        print_list("teardown", &recipe.teardown);
    }
    recipe_release(&recipe);
    return made;
}

static void print_heading(const struct experiment *experiment, const struct step_result *rung)
{
    size_t runs = 0;
    for (size_t i = 0; i < experiment->schedule.turns.count; i++) {
        runs += experiment->schedule.turns.items[i].rung == rung;
    }
    struct text name = {0};
    printable_add(&name, rung->name);
    if (rung->skipped) {
        printf("\n[step %s] skipped\n", text_string(&name));
    } else {
        printf("\n[step %s] %zu %s\n", text_string(&name), runs, runs == 1 ? "run" : "runs");
    }
    text_release(&name);
    char *changes = sentences_join(&rung->changes, "\n");
    print_entry("sets", changes);
    free(changes);
    for (size_t i = 0; i < rung->omitted.list.count; i++) {
        print_entry("left out", rung->omitted.list.items[i]);
    }
}

bool dry_run_print(const struct experiment *experiment, const char *directory, struct error *err)
{
    const struct ladder *ladder = experiment->ladder;
    if (!ladder->on_host) {
        puts("\nEach run first makes two network namespaces of its own:");
    }
    for (enum side side = SIDE_SERVER; !ladder->on_host && side <= SIDE_LOAD; side++) {
        char *commands = network_commands(ladder, side, "LOAD_NETNS");
        print_entry(side == SIDE_SERVER ? "server's side" : "load's side", commands);
        free(commands);
    }
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        print_heading(experiment, results_find(experiment->results, step->name));
        if (!step->skipped && !print_commands(ladder, step, directory ? directory : "DIR", err)) {
            return false;
        }
    }
    return true;
}
